"""One MCP server: its connection, and the tools that it has now."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from hooks_core.domain.events import McpTool
from hooks_core.domain.facts import Notice
from hooks_core.support.text import Json, cut, encodable
from matcha_tui.agent.facts import ServersChanged
from matcha_tui.agent.servers import ServerError, ServerStatus
from matcha_tui.agent.servers.mcp.names import spell, tool_names
from matcha_tui.agent.servers.mcp.settings import McpSettings
from matcha_tui.agent.servers.server import Server
from matcha_tui.agent.tools.base import Tool, ToolError

if TYPE_CHECKING:
    from matcha_tui.agent.servers.mcp.client import McpConnection

PATIENCE_SECONDS = 10
INSTRUCTIONS_LIMIT = 4_000


class McpServer(Server[McpSettings]):
    client_module = "matcha_tui.agent.servers.mcp.client"
    settings_type = McpSettings
    _connection: "McpConnection"
    _tools: Sequence[Tool] = ()
    instructions = ""
    late = False
    """It goes on starting, but no request waits for it any more."""

    @property
    def tools(self) -> Sequence[Tool]:
        return self._tools if self.state in ("starting", "running") else ()

    def status(self) -> ServerStatus:
        tools = tuple((tool.spec.name, tool.spec.description) for tool in self.tools)
        return replace(super().status(), tools=tools)

    async def await_start(self) -> None:
        """One with a `startup_timeout` of its own is waited for that long."""
        await self._load_client()  # that time is Matcha's, not the server's
        seconds = None if "startup_timeout" in self.settings.model_fields_set else PATIENCE_SECONDS
        try:
            await asyncio.wait_for(self.settled(), seconds)
        except TimeoutError:
            self.late = True
            self._warn(
                f"has not answered in {seconds} s, so the chat goes on without its tools until it does. "
                'To wait longer, set its "startup_timeout".'
            )

    async def call(self, tool: str, arguments: Json, on_progress: Callable[[str], None]) -> Json:
        """The result object of one call. Raises ToolError."""
        from matcha_tui.agent.servers.mcp.client import SessionExpiredError

        try:
            with suppress(SessionExpiredError):
                return await (await self._connected()).call(tool, arguments, on_progress)
            # The server did not take that call, so it is safe to make again in a new session.
            return await (await self._connected()).call(tool, arguments, on_progress)
        except ServerError as error:
            await self._outlast_lost_connection()
            reason = self.status().detail if self.state == "failed" else self.without_secrets(str(error))
            raise ToolError(f"The call to the MCP server {self.name} failed. {reason}") from None

    def _warn(self, fault: str) -> None:
        self._bus.publish(Notice(f"The {self.declaration.title} {self.without_secrets(fault)}", "warning"))

    async def _outlast_lost_connection(self) -> None:
        """Once it is closed, the state says whether the server has failed or is being connected again."""
        if self._connection.lost:
            await self._connection.closed.wait()

    async def _connected(self) -> "McpConnection":
        await self._outlast_lost_connection()
        await self.settled()
        if self.state != "running":
            raise ServerError("It is no longer running.")
        return self._connection

    async def _serve(self) -> None:
        from matcha_tui.agent.servers.mcp.client import connect

        async with connect(self.settings, self._program, self._places.root, self._warn) as self._connection:
            self.instructions = cut(encodable(self._connection.client.instructions or ""), INSTRUCTIONS_LIMIT)
            await self._list_tools()
            self._now_running()
            async for _ in self._connection.tool_changes():
                await self._list_tools()
                self._bus.publish(ServersChanged())

    async def _list_tools(self) -> None:
        from matcha_tui.agent.servers.mcp.tool import ServerTool

        listed = [tool for tool in await self._connection.list_tools() if self.settings.offers(tool.name)]
        names = tool_names(self.name, [tool.name for tool in listed])
        fields = self.declaration.fields
        # Hooks and transcripts get these, so variables stay unfilled.
        command = tuple(map(str, [fields["command"], *(fields.get("args") or ())])) if self._program else ()
        url = "" if self._program else self._summary()
        # A plugin's matchers use Claude Code's names, which are often too long for a provider.
        in_full = {tool.name: (spell(self.name), spell(tool.name)) for tool in listed}
        for_hooks = in_full if self.declaration.plugin_key else names
        self._tools = [
            ServerTool(
                self.call, tool, "__".join(names[tool.name]), McpTool(*for_hooks[tool.name], command, url)
            )
            for tool in listed
        ]
