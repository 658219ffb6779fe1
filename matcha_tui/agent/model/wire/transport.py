"""The HTTP client that every model is reached through, and the events of a streamed response."""

import json
import re
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

import httpx2

from matcha_tui.agent.model.environment import Setup

CONNECT_SECONDS = 10
DONE = "[DONE]"
# The default of 5 s would cost a new TLS handshake after every slow command or card.
_KEEP_ALIVE_SECONDS = 55
# Clients time a server's silence themselves. Google's takes this as the deadline of the whole reply.
_WHOLE_REPLY_SECONDS = 3600
_LONGEST_EVENT = 64 << 20
_FIELDS = (b"", b"data", b"error", b"event", b"id", b"retry")
_SOUNDS_WRONG = r"(?i)error|fail|exception|timed? ?out|unavailable|bad gateway|exceed|overload|reset|refused"


def http_client(setup: Setup) -> httpx2.AsyncClient:
    # Loading the root certificates takes 50 ms, and plain HTTP needs none.
    is_plain = setup.url.lower().startswith("http://")
    return httpx2.AsyncClient(
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else httpx2.create_ssl_context(),
        timeout=httpx2.Timeout(max(_WHOLE_REPLY_SECONDS, setup.silence_seconds), connect=CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS),
    )


async def events(response: httpx2.Response) -> AsyncGenerator[Any, None]:
    """The data of each server-sent event, parsed, or DONE; or the JSON body of a server that does not stream.

    Raises ValueError at data that is no JSON. The start of an event that the body ends in is dropped.
    """
    data: list[bytes] = []
    body: list[bytes] | None = []
    is_error = False
    async for line in _lines(response):
        field, _, value = line.partition(b":")
        if body is None and field not in _FIELDS and (data or line.startswith(b"{")):
            field, value = b"data", line  # an error's JSON, written into the stream as it is
        if field in (b"data", b"error"):  # the second is llama.cpp's
            data.append(value)
            body, text = None, b"\n".join(data).decode(errors="replace").strip()
            try:
                event = json.loads(text) if text.startswith("{") else text
            except ValueError:
                continue  # it may go on in the next line
            data.clear()
            if is_error or field == b"error" or (event is text and re.search(_SOUNDS_WRONG, text)):
                yield {"error": event or "no reason given"}
            elif event == DONE or (event and isinstance(event, dict)):  # other words are a keep-alive
                yield event
        elif data and not line:
            raise ValueError(data[0].decode(errors="replace").strip())
        elif field == b"event" or not line:
            is_error = value.strip() == b"error"
        elif body is not None and field not in _FIELDS:
            body.append(line)
    for event in _unstreamed(body) if body else ():
        yield event


def _unstreamed(lines: list[bytes]) -> list[Any]:
    text = b"\n".join(lines).decode(errors="replace")
    try:
        whole = json.loads(text)
    except ValueError:
        raise ValueError(text) from None
    return whole if isinstance(whole, list) else [whole]


async def _lines(response: httpx2.Response) -> AsyncIterator[bytes]:
    """Split as bytes, since text would also be split at the line separators that JSON may hold."""
    line = bytearray()
    async for chunk in response.aiter_bytes():
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            yield bytes(line + piece if line else piece).removeprefix(b"\xef\xbb\xbf").rstrip(b"\r")
            line.clear()
        line += rest
        if len(line) > _LONGEST_EVENT:
            raise ValueError("an endless line")
    if line:
        yield bytes(line)
