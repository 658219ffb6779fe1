import sys

import pytest

from tests.support.extensions import SMALL, hooks_tab
from tests.support.waiting import until

NOTES_SERVER = '''\
from mcp.server.mcpserver import MCPServer

server = MCPServer("notes")


@server.tool()
def find(words: str) -> str:
    """Find notes by [/their] words."""
    return words


server.run()
'''


@pytest.mark.parametrize(("steps", "table"), [(3, "[mcp_servers."), (2, "[lsp_servers.")], ids=["mcp", "lsp"])
async def test_an_empty_tab_says_how_to_add_a_server(matcha, steps, table):
    async with hooks_tab(matcha(size=SMALL)) as ui:
        await ui.press(*["shift+tab"] * steps)
        await ui.sees(table, "~/.matcha/config.toml")
        await ui.picture("empty")


async def test_a_failed_server_shows_why_and_is_restarted(matcha, workspace):
    script = workspace.write("~/notes.py", "import sys\nsys.exit('No notebook here.')\n")
    workspace.write("~/serve", f'#!/bin/sh\nexec "{sys.executable}" "{script}"\n')
    workspace.write("~/.matcha/config.toml", '[mcp_servers.notes]\ncommand = "${HOME}/serve"\n')
    async with hooks_tab(matcha()) as ui:
        await ui.press(*["shift+tab"] * 3)
        await ui.sees("✗ notes failed", "No notebook here.")
        script.write_text(NOTES_SERVER)
        await ui.press("r")
        await until(ui.session.mcp.tools)
        await ui.sees("● notes running 1 tool", "Find notes by [/their] words.")
        await ui.picture("running")


async def test_an_untrusted_language_server_does_not_start(matcha, workspace):
    declared = '[lsp_servers.ruff]\ncommand = "ruff"\nargs = ["server"]\nextensions = ["py"]\n'
    workspace.write(".matcha/config.toml", declared)
    async with hooks_tab(matcha()) as ui:
        await ui.press("shift+tab", "shift+tab", "r")
        await ui.sees("ruff is untrusted, so it does not start.", "ruff server")
        assert [status.state for status in ui.session.lsp.statuses()] == ["untrusted"]
        await ui.picture("untrusted")
