"""What the chat holds, as data. Rows are made from these only while they are near the view."""

from hooks_core.domain.events import ToolCall
from hooks_core.domain.runs import HookRun
from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.agent.facts import ToolStatus

_LONG_LINES = 20
_LONG_CHARACTERS = 2_000


@lazy_dataclass(eq=False, kw_only=True)
class ChatEntry:
    calls: tuple[str, ...] = ()
    """The tool calls that it belongs with, outermost first."""
    nested: bool = False
    """It is a sub-agent's."""
    expanded: bool | None = None
    """None: as all rows are."""


@lazy_dataclass(eq=False)
class UserEntry(ChatEntry):
    text: str

    @property
    def is_long(self) -> bool:
        return len(self.text) > _LONG_CHARACTERS or self.text.count("\n") >= _LONG_LINES


@lazy_dataclass(eq=False)
class ReplyEntry(ChatEntry):
    text: str = ""
    streaming: bool = False


@lazy_dataclass(eq=False)
class FoldedEntry(ChatEntry):
    """Text that is folded away under a title: reasoning, a summary, a sub-agent's reply."""

    title: str
    text: str = ""
    streaming: bool = False
    is_markdown: bool = True


@lazy_dataclass(eq=False)
class ToolUse(ChatEntry):
    call: ToolCall
    by_user: bool = False
    running: bool = False
    status: ToolStatus | None = None
    printed: str = ""
    """The end of what it printed while it ran. Once it has ended, kept only if it was interrupted."""
    output: str = ""
    diff: str = ""
    shown: str | None = None
    """For the user, where `output` is meant for the model."""
    amount: str = ""
    explained: bool = False
    """A hook's row says why it was blocked."""


@lazy_dataclass(eq=False)
class HookUse(ChatEntry):
    run: HookRun
    running: bool = False


@lazy_dataclass(eq=False)
class Note(ChatEntry):
    text: str
    level: str = "plain"
    """A Notice's level, or `plain` for a command's result."""


@lazy_dataclass(eq=False)
class Greeting(ChatEntry):
    """The top of an empty chat."""


def can_fold(entry: ChatEntry) -> bool:
    return (
        entry.is_long if isinstance(entry, UserEntry) else isinstance(entry, FoldedEntry | ToolUse | HookUse)
    )
