"""One streamed request to a server whose format Matcha speaks itself."""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from copy import copy
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

import httpx2

from hooks_core.support.text import Json, encodable
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.formats.base import Format, StreamReader, count
from matcha_tui.agent.model.interface import Progress, Reply, RequestedCall, ToolReturn, ToolSpec, UserText
from matcha_tui.agent.model.traits import family_of, traits_of
from matcha_tui.agent.model.wire import failures
from matcha_tui.agent.model.wire.exchange import (
    ModelRequest,
    OnProgress,
    ProviderError,
    Received,
    requested_call,
)
from matcha_tui.agent.model.wire.transport import DONE, events, http_client
from matcha_tui.agent.model.wire.turns import (
    BRIDGE,
    CallIds,
    Histories,
    in_strict_order,
    stricter,
    wire_name,
    with_images_after,
)

NATIVE_VERSION = 2
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)
_REFUSED_REASONING = (
    r"signature|encrypted.content|thinking.{0,40}(block|modified)|\brs_\w|reasoning.{0,30}item"
)
# How long the end of a response is waited for after its reply, so that the connection can be used again.
_TRAILER_SECONDS = 0.5
_MOST_FOLLOW_UPS = 32
_LONGEST_ERROR = 1 << 20


class DirectClient:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        module = import_module(f"matcha_tui.agent.model.formats.{setup.provider.format}")
        self._format: Format = module.FORMAT(setup, traits_of(setup.model))
        self._http = http_client(setup)
        address, (path, _, query) = urlsplit(setup.url), self._format.path().partition("?")
        query = "&".join(filter(None, [address.query, query]))
        self._url = httpx2.URL(address._replace(path=address.path.rstrip("/") + path, query=query).geturl())
        self._histories = Histories(self._model_turn, self._user_turn)
        self._tools: tuple[Sequence[ToolSpec], bytes] = (), b""
        self._refused_fields: list[str] = []
        self._refused_replies: dict[int, Reply] = {}
        """By identity: those whose reasoning the server would not take back."""

    async def stream(self, request: ModelRequest, on_progress: OnProgress) -> Received:
        reader = self._format.reader(on_progress)
        body = self._body(request)
        try:
            await self._post(body, reader)
            for _ in range(_MOST_FOLLOW_UPS):
                if not reader.follow_up:
                    break
                more, reader.follow_up, reader.finish = _encode(reader.follow_up), {}, "cut"
                await self._post(b"%b,%b" % (more[:-1], body[1:]), reader)
            return self._received(reader)
        except httpx2.HTTPError as error:
            raise failures.of_connection(error, self.setup) from error
        except TimeoutError:
            raise failures.stalled(self.setup) from None
        except _WRONG_SHAPE as error:
            raise failures.unusable(str(error), self.setup) from error

    async def _post(self, body: bytes, reader: StreamReader) -> None:
        headers = {"Content-Type": "application/json", "User-Agent": "matcha", **self._format.headers()}
        loop, silence = asyncio.get_running_loop(), self.setup.silence_seconds
        try:
            async with (
                asyncio.timeout(silence) as limit,
                self._http.stream("POST", self._url, content=body, headers=headers) as response,
                aclosing(events(response)) as stream,
            ):
                if not response.is_success:
                    raise await _server_error(response)
                event = ""
                async for event in stream:
                    if not reader.is_over and _read(event, reader):
                        limit.reschedule(loop.time() + (silence if reader.finish == "cut" else _rest(reader)))
                if not reader.has_begun and "event-stream" not in response.headers.get("content-type", ""):
                    raise ValueError(event)
        except (httpx2.HTTPError, TimeoutError):
            if reader.finish == "cut":
                raise

    def _body(self, request: ModelRequest) -> bytes:
        fields = self._format.fields(request)
        for path in self._refused_fields:
            _remove(fields, path)
        if request.tools != self._tools[0]:
            self._tools = request.tools, _encode(self._format.tools(request.tools))
        members = [_encode(fields)[1:-1], b'"tools":' + self._tools[1] if request.tools else b""]
        turns = [*map(_encode, self._format.opening(request.instructions))]
        turns += self._histories.convert(request.history)
        start = b"".join(member + b"," for member in members if member)
        return b'{%b"%b":[%b]}' % (start, self._format.history_field.encode(), b",".join(turns))

    def _user_turn(self, results: list[ToolReturn], texts: list[UserText], is_last: bool) -> list[bytes]:
        format = self._format
        if not format.images_in_results:
            results, texts = with_images_after(results, texts)
        if format.traits.strict_roles:
            results, texts = in_strict_order(results, texts)
        turns = []
        if format.traits.strict_roles and results and texts:
            bridge = format.model_turn(format.plain_items(BRIDGE, ()))
            turns, results = [*format.user_turn(results, [], is_last=False), *bridge], []
        return [*map(_encode, [*turns, *format.user_turn(results, texts, is_last=is_last)])]

    def _model_turn(self, reply: Reply, ids: CallIds) -> list[bytes]:
        format, own = self._format, self._own_items(reply)
        items = own or format.plain_items(reply.text if reply.text.strip() else "", reply.calls)
        for item, call in zip(format.calls_in(items), reply.calls, strict=True):
            received = item.get(format.id_field) if own else None
            item[format.id_field] = ids.assign(call.id, received, short=format.traits.short_ids)
            format.function_of(item)["name"] = wire_name(call.name)
        return [*map(_encode, format.model_turn(items))]

    def _own_items(self, reply: Reply) -> list[Json] | None:
        """A copy of the reply as it was received, if this server made it and it is undamaged."""
        native, setup, items = reply.native, self.setup, None
        if not native or id(reply) in self._refused_replies:
            return None
        with suppress(*_WRONG_SHAPE):
            if native["version"] == 1:
                from matcha_tui.agent.model.formats.released import released_items

                items, model = released_items(native, setup), native["origin"]["model_name"]
            elif (native["version"], native["format"], native["address"]) == self._origin():
                items, model = json.loads(json.dumps(native["items"])), native["model"]
            if items and len(self._format.calls_in(items)) == len(reply.calls) and self._can_read(model):
                self._format.model_turn(items)
                return list(items)
        return None

    def _origin(self) -> tuple[int, str, str]:
        return NATIVE_VERSION, self.setup.provider.format, self.setup.address

    def _can_read(self, model: str) -> bool:
        """One address can serve many makers' models."""
        is_related = family_of(model) == family_of(self.setup.model) and self._format.traits.efforts
        return model == self.setup.model or bool(is_related)

    def _received(self, reader: StreamReader) -> Received:
        items = reader.items()
        calls = self._calls(items, is_truncated=reader.finish == "length")
        native = dict(zip(("version", "format", "address"), self._origin(), strict=True))
        reply = Reply(
            reader.shown("text").removesuffix("\n\n" if calls else ""),
            calls,
            reader.shown("reasoning"),
            truncated=reader.finish == "length",
            native=native | {"model": self.setup.model, "items": items},
        )
        return Received(reply, reader.finish, str(reader.reason), reader.tokens, str(reader.model))

    def _calls(self, items: list[Json], *, is_truncated: bool) -> tuple[RequestedCall, ...]:
        format, calls = self._format, []
        for item in (listed := format.calls_in(items)):
            function, id = format.function_of(item), encodable(str(item.get(format.id_field) or ""))
            name, written = encodable(function.get("name") or ""), function.get(format.arguments_field)
            call = requested_call(id, name, written, cut_off=is_truncated and item is listed[-1])
            if id and call in calls:  # sent twice, it must still run once
                format.remove_call(items, item)
                continue
            # Servers refuse a history that holds broken JSON.
            if not format.arguments_as_text:
                function[format.arguments_field] = call.arguments
            elif not (call.arguments and isinstance(written, str)):
                function[format.arguments_field] = json.dumps(call.arguments)
            calls.append(call)
        return tuple(calls)

    def make_room(self, error: ProviderError, window: int) -> bool:
        return self._format.make_room(error, window)

    def adapt(self, error: ProviderError, request: ModelRequest, on_progress: OnProgress) -> bool:
        format = self._format
        traits, format.traits = format.traits, stricter(format.traits, error)
        if format.traits != traits or format.adapt(error, on_progress):
            self._histories.forget()
            return True
        fields = format.fields(request)
        for path, pattern in format.optional.items():
            if path not in self._refused_fields and error.says(pattern) and _remove(fields, path):
                self._refused_fields.append(path)
                return True
        replies = [m for m in request.history if isinstance(m, Reply) and self._own_items(m)]
        if replies and error.says(_REFUSED_REASONING):
            self._refused_replies |= {id(reply): reply for reply in replies}
            text = f"{self.setup.name} goes on without its earlier reasoning, which its server refused."
            on_progress(Progress("notice", text))
            self._histories.forget()
            return True
        return False

    def way_back(self) -> Callable[[], None]:
        kept = copy(self._format), list(self._refused_fields), dict(self._refused_replies)

        def restore() -> None:
            self._format, self._refused_fields, self._refused_replies = kept
            self._histories.forget()

        return restore

    async def get(self, path: str) -> Any:
        with suppress(httpx2.HTTPError, ValueError):
            response = await self._http.get(self._url.join(path), headers=self._format.headers(), timeout=2)
            return response.raise_for_status().json()
        return None

    async def aclose(self) -> None:
        await self._http.aclose()


def _read(event: Any, reader: StreamReader) -> bool:
    """False for an event that only keeps the connection open."""
    before = reader.advance
    if event == DONE:
        reader.done()
    elif error := _error_in(event):
        raise ProviderError(0, error, in_stream=True)
    else:
        reader.read(event)
    return reader.advance != before


def _error_in(event: Json) -> object:
    names = [str(event.get("type")), str(event.get("object")), *(key for key in event if event[key])]
    if any(name.endswith(("error", "errors", "Exception")) for name in names):
        return event
    if count(event, "base_resp", "status_code"):  # MiniMax's
        return event["base_resp"]
    is_bare = not any(map(event.get, ("type", "choices", "candidates", "usage")))
    words = [event.get(key) for key in ("message", "detail", "msg")]
    return is_bare and any(text and isinstance(text, str) for text in words) and event


def _rest(reader: StreamReader) -> float:
    """Seconds to wait for more once the reply is whole. Its usage may yet follow."""
    return _TRAILER_SECONDS if reader.is_over else 10 * _TRAILER_SECONDS


async def _server_error(response: httpx2.Response) -> ProviderError:
    data = b""
    async for chunk in response.aiter_bytes():
        if len(data := data + chunk) > _LONGEST_ERROR:
            break
    body: object = data.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        body = json.loads(data.removeprefix(b"data:"))
    return ProviderError(response.status_code, body, response.headers)


def _remove(fields: Json, path: str) -> bool:
    outer, _, name = path.rpartition(".")
    holder = fields.get(outer, {}) if outer else fields
    return holder.pop(name, None) is not None


def _encode(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")
