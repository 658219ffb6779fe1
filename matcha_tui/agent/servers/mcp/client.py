"""A connection to an MCP server through the official SDK, with its errors put plainly."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx2
import mcp.types as types
from mcp import Client, MCPError
from mcp.client.session import ClientRequestContext
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from pydantic import FileUrl

from hooks_core.support.text import Json, count, one_line
from matcha_tui.agent.servers import ServerError
from matcha_tui.agent.servers.mcp.settings import McpSettings
from matcha_tui.agent.servers.mcp.tool import usable_tool
from matcha_tui.agent.servers.mcp.transports import over_http, over_pipes
from matcha_tui.agent.servers.program import Program

PAGE_LIMIT = 100
TOOL_LIMIT = 500
_LATER_PAGES_SECONDS = 5
_RELISTEN_SECONDS = 5

# With no handler, the SDK's tracebacks would go to the terminal. Its session's logger is named "client".
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class SessionExpiredError(ServerError):
    """An HTTP server has forgotten the session, and did not take the request."""


class McpConnection:
    def __init__(
        self, settings: McpSettings, program: Program | None, root: Path, on_fault: Callable[[str], None]
    ) -> None:
        self.lost = False
        """A call found it broken, so it is being closed."""
        self.closed = asyncio.Event()
        self._settings, self._root, self._on_fault = settings, root, on_fault
        self._changed = asyncio.Event()
        self._http_status = ""
        self._faults: set[str] = set()
        self.client = Client(
            over_pipes(program) if program else over_http(settings, self._note_response),
            mode="legacy" if settings.type == "sse" else "auto",
            client_info=types.Implementation(name="matcha", version=version("matcha-tui")),
            message_handler=self._on_message,
            list_roots_callback=self._list_roots,
            cache=None,
            middleware=[self._without_bad_tools],
            # The tool has run by then, and the model can read a result that strays from its schema.
            validate_tool_results=False,
        )

    async def list_tools(self) -> list[types.Tool]:
        if self.client.server_capabilities.tools is None:
            return []
        tools: dict[str, types.Tool] = {}
        cursors: list[str | None] = [None]
        try:
            async with asyncio.timeout(None) as deadline:
                while len(cursors) <= PAGE_LIMIT and len(tools) <= TOOL_LIMIT:
                    page = await self.client.list_tools(cursor=cursors[-1])
                    tools |= {tool.name: tool for tool in page.tools}
                    if not page.next_cursor or page.next_cursor in cursors:
                        break
                    if len(cursors) == 1:
                        deadline.reschedule(asyncio.get_running_loop().time() + _LATER_PAGES_SECONDS)
                    cursors.append(page.next_cursor)
        except (TimeoutError, MCPError, ValueError):
            if len(cursors) == 1:
                raise
        if page.next_cursor or len(tools) > TOOL_LIMIT:
            kept = count(min(len(tools), TOOL_LIMIT), "tool")
            self._report(f"has a list of tools that is too long or does not end, so it is cut after {kept}.")
        return list(tools.values())[:TOOL_LIMIT]

    async def tool_changes(self) -> AsyncIterator[None]:
        while await self._changed.wait() and not self.lost:
            self._changed.clear()
            yield

    async def call(self, tool: str, arguments: Json, on_progress: Callable[[str], None]) -> Json:
        async def report(progress: float, total: float | None, message: str | None) -> None:
            if message:
                on_progress(f"{message}\n")

        seconds = self._settings.tool_timeout
        try:
            # On a timeout or an interrupt, the SDK tells the server to stop.
            async with asyncio.timeout(seconds):
                result = await self.client.call_tool(tool, arguments, progress_callback=report)
        except TimeoutError:
            raise ServerError(f'It did not answer within {seconds:g} s (its "tool_timeout").') from None
        except Exception as error:  # also a result that is not MCP
            self.lost |= isinstance(error, ConnectionClosedError | SessionNotFoundError)
            if self.lost and self._settings.url:
                self._changed.set()  # ends `tool_changes`, so that a new connection is made
            kind = SessionExpiredError if isinstance(error, SessionNotFoundError) else ServerError
            raise kind(self.explain(error)) from None
        return result.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)

    async def listen(self, listening: asyncio.Event) -> None:
        """Ask for news of changed tools, which servers of the 2026 protocol send only on request."""
        tools = self.client.server_capabilities.tools
        with suppress(ListenNotSupportedError, MCPError):
            while tools and tools.list_changed:
                with suppress(SubscriptionLost, ConnectionClosedError):
                    async with self.client.listen(tools_list_changed=True) as events:
                        if listening.is_set():
                            self._changed.set()  # nothing that happened in the gap is replayed
                        listening.set()
                        async for _ in events:
                            self._changed.set()
                listening.set()
                await asyncio.sleep(_RELISTEN_SECONDS)
        listening.set()

    def explain(self, error: BaseException) -> str:
        while isinstance(error, ExceptionGroup):
            error = (error.subgroup(ServerError) or error).exceptions[0]
        if isinstance(error, ConnectionClosedError) and error.__cause__:
            error = error.__cause__
        text = one_line(str(error) or type(error).__name__, 500).removesuffix(".")
        if isinstance(error, ServerError):
            return str(error)
        if isinstance(error, httpx2.RequestError):
            return f'It could not be reached: {text}. Check its "url", and that it is running.'
        if self._http_status.startswith(("401", "403")):
            return f'It answered HTTP {self._http_status}. Give it a valid token in "headers".'
        if self._http_status:
            return f"It answered HTTP {self._http_status}: {text}."
        return f"{text}."

    async def _without_bad_tools(self, request: Any, send: Callable[[Any], Awaitable[Json]]) -> Json:
        """The SDK would refuse a whole listing over one entry."""
        result = await send(request)
        if request.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        usable = []
        for entry in result["tools"]:
            if tool := usable_tool(entry):
                usable.append(tool)
            else:
                name = one_line(str(entry.get("name") if isinstance(entry, dict) else entry), 60)
                self._report(f'lists a tool that is not valid, "{name}", which is left out.')
        return result | {"tools": usable}

    def _report(self, fault: str) -> None:
        """Once, though each listing may have it."""
        if fault not in self._faults:
            self._faults.add(fault)
            self._on_fault(fault)

    async def _note_response(self, response: httpx2.Response) -> None:
        # The SDK's errors leave the status out. A refused GET only means that there is no event stream.
        if response.request.method == "POST" or self._settings.type == "sse":
            self._http_status = (
                f"{response.status_code} {response.reason_phrase}" if response.is_error else ""
            )

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._changed.set()

    async def _list_roots(self, context: ClientRequestContext) -> types.ListRootsResult:
        return types.ListRootsResult(
            roots=[types.Root(uri=FileUrl(self._root.as_uri()), name=self._root.name)]
        )


@asynccontextmanager
async def connect(
    settings: McpSettings, program: Program | None, root: Path, on_fault: Callable[[str], None]
) -> AsyncIterator[McpConnection]:
    connection = McpConnection(settings, program, root, on_fault)
    try:
        async with connection.client, asyncio.TaskGroup() as tasks:
            listening = asyncio.Event()
            listener = tasks.create_task(connection.listen(listening))
            with suppress(TimeoutError):  # its tools work without the news
                await asyncio.wait_for(listening.wait(), _RELISTEN_SECONDS)
            yield connection
            listener.cancel()
    except Exception as error:
        raise ServerError(connection.explain(error)) from None
    finally:
        connection.closed.set()
