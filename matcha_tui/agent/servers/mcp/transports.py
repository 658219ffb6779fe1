"""The streams of messages that the SDK's client reads and writes."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client._transport import TransportStreams
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from hooks_core.support.text import compact_json
from matcha_tui.agent.servers import ServerError
from matcha_tui.agent.servers.mcp.settings import McpSettings
from matcha_tui.agent.servers.program import MESSAGE_LIMIT, Program


@asynccontextmanager
async def over_http(
    settings: McpSettings, on_response: Callable[[httpx2.Response], Awaitable[None]]
) -> AsyncIterator[TransportStreams]:
    def make_client(*_: Any, **__: Any) -> httpx2.AsyncClient:
        # Start-up and calls have their own deadlines, and an event stream may be quiet for hours.
        headers = {name: value.strip() for name, value in settings.headers.items()}
        return httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [on_response]})

    url = settings.url
    if settings.type == "sse":
        async with sse_client(
            url, httpx_client_factory=make_client, max_sse_event_size=MESSAGE_LIMIT
        ) as streams:
            yield streams
    else:
        async with (
            make_client() as client,
            streamable_http_client(
                url, http_client=client, max_sse_event_size=MESSAGE_LIMIT, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams


@asynccontextmanager
async def over_pipes(program: Program) -> AsyncIterator[TransportStreams]:
    """When the program's output ends, the block is cancelled and the reason is raised."""
    to_client, from_program = anyio.create_memory_object_stream[SessionMessage | Exception]()
    to_program, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with to_client, from_program, to_program, from_client:
        async with asyncio.TaskGroup() as tasks:
            pumps = (
                tasks.create_task(_read(program, to_client)),
                tasks.create_task(_write(program, from_client)),
            )
            yield from_program, to_program
            for pump in pumps:
                pump.cancel()


async def _read(program: Program, to_client: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
    try:
        while line := await program.stdout.readline():
            # Many servers also print banners and logs on stdout.
            with suppress(ValueError, RecursionError, anyio.BrokenResourceError):
                message = jsonrpc_message_adapter.validate_python(json.loads(line.decode(errors="replace")))
                await to_client.send(SessionMessage(message))
            await asyncio.sleep(0)  # buffered lines come with no pause, and a flood would hold up the app
    except ValueError:
        raise ServerError(f"It sent a message of more than {MESSAGE_LIMIT >> 20} MB.") from None
    raise await program.departure()


async def _write(program: Program, from_client: MemoryObjectReceiveStream[SessionMessage]) -> None:
    async for sent in from_client:
        program.write(
            f"{compact_json(sent.message.model_dump(by_alias=True, exclude_unset=True))}\n".encode()
        )
