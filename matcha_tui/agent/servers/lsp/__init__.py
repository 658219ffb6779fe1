"""Language servers, which tell the model what is wrong in the files that it has changed."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from hooks_core.sources.declarations import Declaration
from matcha_tui.agent.servers.group import ServerGroup

if TYPE_CHECKING:
    from matcha_tui.agent.servers.lsp.server import LanguageServer


class LanguageServers(ServerGroup["LanguageServer"]):
    kind = "lsp"

    async def diagnostics(self, path: Path) -> str:
        """The errors and warnings in this file, for the model; empty if there is nothing to say."""
        self.start()
        if not any(server.covers(path) for server in self._servers):
            return ""
        from matcha_tui.agent.servers.lsp.findings import report

        self._launch(lambda server: server.covers(path))
        found = await asyncio.gather(*(server.check(path) for server in self._servers))
        return report([finding for findings in found for finding in findings], self._catalog.places)

    def _make(self, declaration: Declaration) -> "LanguageServer":
        from matcha_tui.agent.servers.lsp.server import LanguageServer

        return LanguageServer(declaration, self._catalog.places, self._bus)
