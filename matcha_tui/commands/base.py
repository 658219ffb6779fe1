"""What a slash command is, and what it may ask of the interface around it."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Literal, Protocol

from hooks_core.domain.bus import Bus
from hooks_core.domain.facts import Fact
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.agent.facts import Ending

if TYPE_CHECKING:
    from matcha_tui.agent.session.session import Session

View = Literal[
    "hooks",
    "plugins",
    "skills",
    "mcp",
    "lsp",
    "permissions",
    "trust",
    "chats",
    "models",
    "key",
    "help",
    "theme",
    "copy",
    "quit",
    "rewind",
    "turn_diff",
    "chat_diff",
]


class UsageError(MatchaError):
    """A command was given arguments that it does not take."""


class Frontend(Protocol):
    def say(self, text: str) -> None:
        """Show a command's result, as plain text."""

    async def show(self, view: View, about: str = "") -> bool:
        """Open a screen, or do what only a screen can. False where there are no screens."""


@lazy_dataclass(frozen=True)
class CommandResult(Fact):
    """A command's result."""

    text: str


class Screenless:
    """The frontend of headless runs and editors. It speaks through the bus, so that all stays in order."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    def say(self, text: str) -> None:
        self._bus.publish(CommandResult(text))

    async def show(self, view: View, about: str = "") -> bool:
        return False


@lazy_dataclass(frozen=True)
class SlashCommand:
    name: str
    """Without the slash."""
    summary: str
    run: Callable[["Session", Frontend, str], Awaitable[Ending | None]]
    """Takes the text after the name. None means that it finished."""
    arguments: str = ""
    """How its arguments are written in help, such as `[NAME]`."""
    hidden: bool = False
    """It works, but stays out of the menu."""
