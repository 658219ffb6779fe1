"""What the loop needs of a model, in terms that cost no import."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from hooks_core.domain.parts import Image
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json

REMINDER_TAG = "<system-reminder>\n"


@lazy_dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json
    """A JSON Schema."""


@lazy_dataclass(frozen=True)
class RequestedCall:
    id: str
    name: str
    arguments: Json
    malformed: str = ""
    """Why the model's arguments were not a JSON object; `arguments` is then empty."""


@lazy_dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    """Cached tokens included."""
    output_tokens: int = 0
    cost: float | None = None
    """US dollars, if the model's price is known."""


@lazy_dataclass(frozen=True)
class UserText:
    """A typed message, a reminder or a summary."""

    text: str
    images: tuple[Image, ...] = ()


@lazy_dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[RequestedCall, ...] = ()
    reasoning: str = ""
    usage: Usage = Usage()
    truncated: bool = False
    """It ran into the output limit."""
    native: Json | None = None
    """What the provider needs back, such as reasoning signatures. Stored as it is, for a resume."""


@lazy_dataclass(frozen=True)
class ToolReturn:
    call_id: str
    name: str
    text: str
    failed: bool = False
    images: tuple[Image, ...] = ()


Message = UserText | Reply | ToolReturn


@lazy_dataclass(frozen=True)
class Progress:
    """A piece of a reply; a `notice` for the user; or `retry`: what came so far is void, and any `text` says
    why and for how long."""

    kind: Literal["text", "reasoning", "notice", "retry"]
    text: str


class ModelError(MatchaError):
    """A request failed for good. The message is plain, says what to do, and holds no key."""

    def __init__(
        self, message: str, kind: str = "unknown", *, context_full: bool = False, declined: bool = False
    ) -> None:
        super().__init__(message)
        self.kind = kind
        """One of StopFailure's subjects."""
        self.context_full = context_full
        self.declined = declined
        """The model or a content filter would not answer."""
        self.cost = 0.0
        """What the reply that was of no use cost."""


class UnparsedCallError(ModelError):
    """The server left a tool call in the reply's text."""


class PassingError(ModelError):
    """A failure that may be gone at the next try."""

    def __init__(
        self,
        cause: str,
        advice: str,
        kind: str = "server_error",
        retry_after: float | None = None,
        *,
        tries: int | None = None,
    ) -> None:
        super().__init__(f"{cause} {advice}", kind)
        self.cause, self.advice, self.retry_after = cause, advice, retry_after
        self.tries = tries
        """How many are worth it, if waiting long will not help."""


class Model(Protocol):
    name: str
    effort: str | None
    """How hard it is to reason; None leaves that to the provider."""

    @property
    def context_window(self) -> int:
        """Tokens."""

    async def prepare(self) -> None:
        """Load its client and learn its window, off the event loop. May raise ModelError."""

    async def reply(
        self,
        instructions: str,
        history: Sequence[Message],
        tools: Sequence[ToolSpec],
        on_progress: Callable[[Progress], None],
        effort: str = "",
    ) -> Reply:
        """Stream one reply, retrying where that can help. Raises ModelError."""

    async def aclose(self) -> None: ...
