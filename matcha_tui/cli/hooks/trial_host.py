"""What `matcha hooks` lends to the hooks that it tries: MCP servers, and no model."""

from hooks_core.support.errors import MatchaError
from hooks_core.support.text import Json
from hooks_core.system import HookSystem


class TrialHost:
    def __init__(self, system: HookSystem) -> None:
        self._system = system

    async def run_agent(self, request: str, model: str, label: str) -> str:
        raise MatchaError("An agent hook needs a model. Try it in a chat, under /hooks.")

    async def call_mcp(self, server: str, tool: str, arguments: Json) -> Json:
        from matcha_tui.agent.servers.mcp import McpServers

        servers = McpServers(self._system.catalog, self._system.bus)
        try:
            return await servers.call(server, tool, arguments)
        finally:
            await servers.aclose()
