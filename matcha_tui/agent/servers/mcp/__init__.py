"""MCP servers and their tools. With none declared, nothing more is imported."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hooks_core.domain.hook import State
from hooks_core.sources.declarations import Declaration
from hooks_core.support.errors import MatchaError
from hooks_core.support.text import Json
from matcha_tui.agent.servers.group import ServerGroup
from matcha_tui.agent.tools.base import Tool

if TYPE_CHECKING:
    from matcha_tui.agent.servers.mcp.server import McpServer


class McpServers(ServerGroup["McpServer"]):
    kind = "mcp"
    _supplied: Sequence[Declaration] = ()

    def supply(self, declarations: Sequence[Declaration]) -> None:
        """Before `start`, add the servers that the user set up in an editor. They win a clash of names."""
        self._supplied = list({declared.name: declared for declared in declarations}.values())

    async def ready(self) -> None:
        """Wait until each server runs, has failed or is late."""
        self.start()
        while due := [server for server in self._servers if server.state == "starting" and not server.late]:
            await asyncio.gather(*(server.await_start() for server in due))

    async def call(self, name: str, tool: str, arguments: Json) -> Json:
        """For a hook: the result object of one call, once the server has started. Raises MatchaError."""

        def is_named(server: "McpServer") -> bool:
            return name in (server.name, server.name.replace(":", "_"))

        self._launch(is_named)
        named = list(filter(is_named, self._servers))
        server = next((one for one in named if one.state != "disabled"), named[0] if named else None)
        if server is None:
            raise MatchaError(f"No MCP server is named {name}.")
        await server.settled()
        if server.state != "running":
            raise MatchaError(f"The MCP server {name} is not running. {server.status().detail}")
        return await server.call(tool, arguments, lambda _: None)

    def instructions(self) -> list[tuple[str, str, Sequence[Tool]]]:
        """The name, instructions and tools of each server that gives some."""
        return [(one.name, one.instructions, one.tools) for one in self._servers if one.instructions]

    def tools(self) -> list[Tool]:
        # Server `a` with the tool `b__c` spells the same name as server `a__b` with `c`. The first wins.
        by_name: dict[str, Tool] = {}
        for server in self._servers:
            for tool in server.tools:
                by_name.setdefault(tool.spec.name, tool)
        return list(by_name.values())

    def _make(self, declaration: Declaration) -> "McpServer":
        from matcha_tui.agent.servers.mcp.server import McpServer

        return McpServer(declaration, self._catalog.places, self._bus)

    def _declarations(self) -> list[Declaration]:
        taken = {declared.name for declared in self._supplied}
        return list(self._supplied) + [
            replace(declared, state=State.DUPLICATE, state_reason="The editor has a server of this name.")
            if declared.name in taken
            else declared
            for declared in super()._declarations()
        ]

    def _update(self) -> None:
        self._launch(lambda server: True)
