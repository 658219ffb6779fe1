"""What a wire format provides. An item is one block, part or message of a reply, as the server sent it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from hooks_core.domain.parts import Image
from hooks_core.support.text import Json, encodable
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.interface import Progress, RequestedCall, ToolReturn, ToolSpec, UserText
from matcha_tui.agent.model.traits import Traits
from matcha_tui.agent.model.wire.exchange import Finish, ModelRequest, OnProgress, ProviderError, Tokens

TextKind = Literal["text", "reasoning"]
CACHED = {"cache_control": {"type": "ephemeral"}}
UNSIGNED = "skip_thought_signature_validator"
"""What Gemini takes in place of the signature of a call that it did not make."""
THINKING_BUDGETS = {"low": 2_048, "medium": 10_000, "high": 16_384, "xhigh": 32_768, "max": 32_768}


class StreamReader(ABC):
    """Builds one reply from a stream's events. It may raise anything at an event of the wrong shape."""

    def __init__(self, on_progress: OnProgress) -> None:
        self.finish: Finish = "cut"
        self.reason = self.model = ""
        self.tokens = Tokens()
        self.is_over = False
        """Nothing more of the reply can follow."""
        self.follow_up: Json = {}
        """Fields with which the same request brings the rest of the reply."""
        self._pieces = 0
        self._on_progress = on_progress
        self._shown: dict[TextKind, list[str]] = {"text": [], "reasoning": []}
        self._growing: dict[tuple[int, str], tuple[Json, list[str]]] = {}

    @abstractmethod
    def read(self, event: Json) -> None:
        """Raises ProviderError if the event is one."""

    @abstractmethod
    def items(self) -> list[Json]:
        """The reply, once the stream has ended."""

    def done(self) -> None:
        """The server has sent `[DONE]`. Gateways add it to any format, after half a reply too."""
        self.is_over = True

    @property
    def advance(self) -> object:
        """The same after an event that only keeps the connection open."""
        return self._pieces, self.tokens.output, self.finish, self.is_over

    @property
    def has_begun(self) -> bool:
        """It has read something of its format."""
        return self.finish != "cut" or bool(self.model or self._growing or any(self._shown.values()))

    def shown(self, kind: TextKind) -> str:
        # A character outside the basic plane can be split between two pieces.
        return "".join(self._shown[kind]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _show(self, kind: TextKind, text: str | None) -> None:
        if text:
            self._pieces += 1
            self._shown[kind].append(text)
            self._on_progress(Progress(kind, encodable(text)))

    def _break_paragraph(self, kind: TextKind) -> None:
        if self._shown[kind] and not self._shown[kind][-1].endswith("\n"):
            self._show(kind, "\n\n")

    def _append(self, item: Json, key: str, text: str | None) -> None:
        """Add to a string of `item`, which `_joined` then reads. Joining each time would be quadratic."""
        if text:
            self._pieces += 1
            self._growing.setdefault((id(item), key), (item, []))[1].append(text)

    def _keep(self, items: list[Json], item: Json) -> Json:
        self._pieces += 1
        items.append(item)
        return item

    def _joined(self, item: Json, key: str) -> str:
        if growing := self._growing.pop((id(item), key), None):
            item[key] = (item.get(key) or "") + "".join(growing[1])
        return item.get(key) or ""

    def _join_all(self) -> None:
        for (_, key), (item, _pieces) in list(self._growing.items()):
            self._joined(item, key)


class Format(ABC):
    history_field: ClassVar[str]
    reader: ClassVar[type[StreamReader]]
    optional: ClassVar[dict[str, str]] = {}
    """Fields that a request can do without, by dotted path, and how a server's refusal names each."""
    id_field: ClassVar[str] = "id"
    arguments_field: ClassVar[str] = "arguments"
    arguments_as_text: ClassVar[bool] = True

    def __init__(self, setup: Setup, traits: Traits) -> None:
        self.setup, self.traits = setup, traits

    @property
    def images_in_results(self) -> bool:
        return True

    @abstractmethod
    def path(self) -> str:
        """What follows the provider's address."""

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.setup.key}"} if self.setup.key else {}

    @abstractmethod
    def fields(self, request: ModelRequest) -> Json:
        """The body, but for its tools and history."""

    @abstractmethod
    def tools(self, tools: Sequence[ToolSpec]) -> list[Json]: ...

    def opening(self, instructions: str) -> list[Json]:
        """What the history's list starts with."""
        return []

    @abstractmethod
    def user_turn(self, results: list[ToolReturn], texts: list[UserText], *, is_last: bool) -> list[Json]:
        """All that lies between two replies."""

    @abstractmethod
    def model_turn(self, items: list[Json]) -> list[Json]: ...

    @abstractmethod
    def plain_items(self, text: str, calls: Sequence[RequestedCall]) -> list[Json]:
        """A reply that another server made, with no reasoning or signature."""

    @abstractmethod
    def calls_in(self, items: list[Json]) -> list[Json]:
        """The object that holds the id of each call."""

    def function_of(self, call: Json) -> Json:
        """The object that holds a call's name and arguments."""
        return call

    def remove_call(self, items: list[Json], call: Json) -> None:
        items[:] = [item for item in items if item is not call]

    def make_room(self, error: ProviderError, window: int) -> bool:
        """Ask for a shorter reply from now on, if the one asked for is what overflows `window`."""
        return False

    def adapt(self, error: ProviderError, on_progress: OnProgress) -> bool:
        """Change what is sent from now on, if this format knows a cure for `error`."""
        return False


def argument_objects(text: str) -> list[str]:
    """The JSON objects that `text` is made of; none if it holds anything else.

    Servers run two calls' arguments together, send them twice, or put `{}` before or after them.
    """
    objects, rest = [], text.strip()
    while rest.startswith("{") and rest.endswith("}"):
        try:
            end = json.JSONDecoder().raw_decode(rest)[1]
        except (ValueError, RecursionError):
            break
        objects.append(rest[:end])
        rest = rest[end:].lstrip()
    return [] if rest else [each for each in dict.fromkeys(objects) if each != "{}"] or objects[:1]


def each_call(holder: Json, key: str) -> list[Json]:
    """`holder`, whose `key` is a call's arguments, once for each call that they are of."""
    text = written if isinstance(written := holder.get(key), str) else ""
    objects = argument_objects(text)
    return [holder | {key: each} for each in objects] if objects and objects != [text.strip()] else [holder]


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.data}"


def present(**fields: Any) -> Json:
    """Those that have a value."""
    return {name: value for name, value in fields.items() if value}


def count(usage: Json | None, *path: str) -> int:
    """A number of tokens. Servers leave out, or send null for, whatever they do not count."""
    value: Any = usage
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return int(value) if isinstance(value, int | float) else 0
