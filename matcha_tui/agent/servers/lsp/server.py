"""One language server: which files are its own, and how long it is waited for."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from matcha_tui.agent.servers.lsp.findings import Finding
from matcha_tui.agent.servers.lsp.settings import LspSettings
from matcha_tui.agent.servers.server import Server

if TYPE_CHECKING:
    from matcha_tui.agent.servers.lsp.client import LspConnection


class LanguageServer(Server[LspSettings]):
    client_module = "matcha_tui.agent.servers.lsp.client"
    settings_type = LspSettings
    _connection: "LspConnection"

    def covers(self, path: Path) -> bool:
        folder = self.declaration.folder
        usable = self.state in ("idle", "starting", "running")
        return usable and path.is_relative_to(folder) and self.settings.covers(path, folder)

    async def check(self, path: Path) -> list[Finding]:
        """A server that is slow to start misses this edit, and catches up at the next."""
        if not self.covers(path):
            return []
        with suppress(TimeoutError):
            async with asyncio.timeout(self.settings.timeout):
                await self.settled()
        return await self._connection.check(path) if self.state == "running" else []

    async def _serve(self) -> None:
        from matcha_tui.agent.servers.lsp.client import LspConnection

        assert self._program
        self._connection = LspConnection(self.name, self.settings, self._program, self.declaration.folder)
        await self._connection.run(self._now_running)
