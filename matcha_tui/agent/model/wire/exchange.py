"""One request and its answer, as they pass between a model and the client of its provider."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any, Literal, Protocol

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json, compact_json, encodable, one_line
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.interface import Message, Progress, Reply, RequestedCall, ToolSpec

OnProgress = Callable[[Progress], None]
Finish = Literal["whole", "length", "filtered", "overflow", "failed", "cut"]
_FINISHES: dict[Finish, str] = {
    "overflow": "context_ model_length",
    "length": "length max_token max_output incomplete pause_turn continuation",
    "failed": "error fail malformed unexpected abort cancel timeout insufficient",
    "filtered": "filter refusal sensitive safety recitation language blocklist prohibited spii armor guard",
}
_ECHOES = ("input", "failed_generation", "flagged_input")


@lazy_dataclass(frozen=True)
class ModelRequest:
    instructions: str
    history: Sequence[Message]
    tools: Sequence[ToolSpec]
    effort: str | None = None


@lazy_dataclass()
class Tokens:
    input: int = 0
    """Those read from the cache and written to it included."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None
    """US dollars, if the server says."""


@lazy_dataclass(frozen=True)
class Received:
    reply: Reply
    finish: Finish
    reason: str = ""
    """The server's own word for how it ended."""
    tokens: Tokens = field(default_factory=Tokens)
    model: str = ""
    """As the server names it."""


class ProviderError(Exception):
    """An error that a server sent: as its HTTP status, or inside a stream, where it may have none."""

    def __init__(
        self, status: int, body: object, headers: Mapping[str, str] | None = None, *, in_stream: bool = False
    ) -> None:
        self.status, self.headers, self.in_stream = status, headers or {}, in_stream
        self.body = body = _without_echoes(body)
        text = (body if isinstance(body, str) else compact_json(body))[:20_000]
        # A gateway passes an error on as a string, with its JSON escaped.
        self.text = re.sub(r'(?<!\\)(?:\\*"(:) *|\\+")', r'"\1', text)
        """All that it said, to search."""

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.IGNORECASE))


class Client(Protocol):
    setup: Setup
    """With the address in use."""

    async def stream(self, request: ModelRequest, on_progress: OnProgress) -> Received:
        """One try. Raises ProviderError or ModelError."""

    def make_room(self, error: ProviderError, window: int) -> bool:
        """Ask for a shorter reply from now on, if the one asked for is what overflows `window`."""

    def adapt(self, error: ProviderError, request: ModelRequest, on_progress: OnProgress) -> bool:
        """Change what is sent from now on, if that could put `error` right."""

    def way_back(self) -> Callable[[], None]:
        """Undoes what `adapt` and `make_room` change from here on."""

    async def get(self, path: str) -> Any:
        """A JSON document of the same server; None if it has none there."""

    async def aclose(self) -> None: ...


def _without_echoes(body: object, depth: int = 8) -> object:
    """Some errors quote the request or the reply, whose words would be taken for the server's."""
    if depth and isinstance(body, list):
        return [_without_echoes(each, depth - 1) for each in body]
    if depth and isinstance(body, dict):
        return {key: _without_echoes(each, depth - 1) for key, each in body.items() if key not in _ECHOES}
    return body


def finish_of(reason: object, otherwise: Finish = "whole") -> Finish:
    """One table serves every format, since a gateway passes on the word of the provider behind it."""
    said = str(reason).lower()
    named = (finish for finish, words in _FINISHES.items() if any(word in said for word in words.split()))
    return next(named, otherwise)


def requested_call(id: str, name: str, written: object, *, cut_off: bool) -> RequestedCall:
    """`written` is the arguments as JSON text, or parsed. `cut_off`: the output limit fell in this call."""
    try:
        text = written if isinstance(written, str) else json.dumps(written)
        arguments: Json | None = json.loads(text if text.strip() or cut_off else "null")
        # No tool or hook could take NaN or half a character.
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
        if arguments is None or isinstance(arguments, dict):
            return RequestedCall(id, name, arguments or {})
    except (ValueError, RecursionError):
        pass
    why = "were cut off at the output limit" if cut_off else "are not a JSON object"
    return RequestedCall(id, name, {}, f"The arguments {why}: {one_line(encodable(str(written)), 200)}")
