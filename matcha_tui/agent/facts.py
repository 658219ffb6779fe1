"""What the agent tells its observers, on the engine's bus.

`parent_id` is the `spawn_subagent` call under which something happens; empty in the chat itself.
"""

from enum import StrEnum

from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import Fact
from hooks_core.support.lazy_dataclass import lazy_dataclass


class Ending(StrEnum):
    FINISHED = "finished"
    BLOCKED = "blocked"
    """A hook blocked the session or the prompt."""
    HALTED = "halted"
    GATE_UNPASSED = "gate_unpassed"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    LIMITED = "limit_reached"
    """By --max-turns, --max-cost, or repeating a call that fails."""
    MISUSED = "misused"
    """An unknown slash command, or one with wrong arguments."""


class ToolStatus(StrEnum):
    DONE = "done"
    FAILED = "failed"
    BLOCKED = "blocked"
    """By a hook."""
    REFUSED = "refused"
    """By the user or the permission mode."""
    INTERRUPTED = "interrupted"


@lazy_dataclass(frozen=True)
class ChatOpened(Fact):
    """A new, cleared or resumed chat replaces what was shown."""

    session_id: str
    history: tuple[Fact, ...] = ()
    """A resumed chat's past, as UserMessage, ReplyFinished, ToolStarted, ToolFinished, HookFinished,
    Compacted and Notice facts."""


@lazy_dataclass(frozen=True)
class TurnStarted(Fact):
    """The session is busy with a message, a `!command` or a compaction, until TurnEnded."""

    activity: str = "Working"


@lazy_dataclass(frozen=True)
class TurnEnded(Fact):
    ending: Ending


@lazy_dataclass(frozen=True)
class UserMessage(Fact):
    """A typed message has passed the hooks and joined the chat."""

    text: str


@lazy_dataclass(frozen=True)
class PromptReturned(Fact):
    """A message was not sent, and belongs back in the prompt box."""

    text: str


@lazy_dataclass(frozen=True)
class ReplyDelta(Fact):
    text: str
    is_reasoning: bool = False
    parent_id: str = ""


@lazy_dataclass(frozen=True)
class ReplyDiscarded(Fact):
    """The deltas since the last ReplyFinished are void, because the request is being tried again."""

    parent_id: str = ""


@lazy_dataclass(frozen=True)
class ReplyFinished(Fact):
    """The whole of a reply, or what had come when it was interrupted. Both texts may be empty."""

    text: str
    reasoning: str = ""
    parent_id: str = ""


@lazy_dataclass(frozen=True)
class ToolStarted(Fact):
    """A call sets out on its path through hooks and approval."""

    call: ToolCall
    by_user: bool = False
    """A `!command` or an `@file`."""
    parent_id: str = ""


@lazy_dataclass(frozen=True)
class ToolRunning(Fact):
    """The call has passed hooks and approval, and runs with this input."""

    call: ToolCall


@lazy_dataclass(frozen=True)
class ToolOutput(Fact):
    call_id: str
    text: str


@lazy_dataclass(frozen=True)
class ToolFinished(Fact):
    call: ToolCall
    """With the input that ran, after any rewrite."""
    status: ToolStatus
    output: str
    diff: str = ""
    shown: str | None = None
    """For the user, where `output` is meant for the model."""
    amount: str = ""


@lazy_dataclass(frozen=True)
class Compacted(Fact):
    summary: str


@lazy_dataclass(frozen=True)
class StatusChanged(Fact):
    """The mode, the model, the usage, the tasks or the queue is different; read them from the session."""


@lazy_dataclass(frozen=True)
class ServersChanged(Fact):
    """An MCP or language server's state is different."""


@lazy_dataclass(frozen=True)
class AttentionWanted(Fact):
    """An approval or an idle prompt is waiting."""

    message: str
