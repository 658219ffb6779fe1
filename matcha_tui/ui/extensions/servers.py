"""The MCP and LSP tabs."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import work
from textual.binding import Binding, BindingType

from hooks_core.domain.facts import HooksChanged
from hooks_core.support.text import count, one_line, plain
from matcha_tui.agent.facts import ServersChanged
from matcha_tui.agent.servers import ServerState, ServerStatus
from matcha_tui.ui.extensions.parts.browser import Browser
from matcha_tui.ui.extensions.parts.dialog import HooksDialog
from matcha_tui.ui.extensions.parts.rows import ListRow
from matcha_tui.ui.extensions.parts.sheet import Block, indented, labelled, marked, stacked
from matcha_tui.ui.widgets.wording import (
    ACCENT,
    ATTENTION,
    BROKEN,
    MUTED,
    OFF,
    ON,
    SCOPE_NAMES,
    WAITING,
    Mark,
    dotted,
    heading,
    line,
    text,
)

if TYPE_CHECKING:
    from matcha_tui.agent.servers.group import ServerGroup

_MARKS: dict[ServerState, Mark] = {
    "untrusted": ATTENTION,
    "disabled": OFF,
    "idle": OFF,
    "starting": WAITING,
    "running": ON,
    "failed": BROKEN,
}


class ServersView(Browser[ServerStatus]):
    NOUN: ClassVar[str]
    PURPOSE: ClassVar[str]
    EXAMPLE: ClassVar[str]
    PROJECT_FILES: ClassVar[str] = ".matcha/config.toml"

    FOLLOWS = (ServersChanged, HooksChanged)
    ROW_ACTIONS = ("restart",)
    BINDINGS: ClassVar[list[BindingType]] = [Binding("r", "restart", "restart")]

    def __init__(self, dialog: HooksDialog[Any], servers: "ServerGroup[Any]") -> None:
        super().__init__(dialog)
        self._servers = servers

    def rows(self) -> list[ListRow[ServerStatus]]:
        return [_row(status) for status in self._servers.statuses()]

    def describe(self, item: ServerStatus) -> Iterator[Block]:
        reason, _, stderr = plain(item.detail).partition("\n")
        yield stacked(text(item.name, "bold"), marked(_MARKS[item.state], dotted(item.state, reason)))
        source = dotted(SCOPE_NAMES[item.scope], self.hooks.places.short(item.source))
        yield labelled(("Runs", item.summary), ("Source", source), ("Stderr", stderr))
        if item.tools:
            yield stacked(
                heading("Tools", len(item.tools)),
                *(
                    stacked(text(name), indented(text(one_line(plain(description), 200), MUTED)))
                    for name, description in item.tools
                ),
            )

    def when_empty(self) -> Iterator[Block]:
        yield text(f"No {self.NOUN}s yet", "bold")
        yield text(f"{self.PURPOSE} Add one to {self.hooks.places.short(self.hooks.places.config_file)}:")
        yield indented(text(self.EXAMPLE, ACCENT))
        yield text(f"A project can declare its own in {self.PROJECT_FILES}; those need your trust.", MUTED)

    @work(group="restart")
    async def action_restart(self) -> None:
        if (status := self.item) is None:
            return
        if status.state in ("untrusted", "disabled"):
            self.dialog.report(f"{status.name} is {status.state}, so it does not start.", ATTENTION)
            return
        self.dialog.report(f"Restarting {status.name}…", WAITING)
        with self.dialog.reporting_errors():
            await self._servers.restart(status.name)
            self.dialog.report(None)


class McpView(ServersView):
    NOUN = "MCP server"
    PURPOSE = "An MCP server gives the model more tools, whose calls pass your hooks."
    EXAMPLE = '[mcp_servers.notes]\ncommand = "notes-server"   # or url = "https://…"\nargs = ["--stdio"]'
    PROJECT_FILES = ".mcp.json or .matcha/config.toml"


class LspView(ServersView):
    NOUN = "language server"
    PURPOSE = "A language server checks each file that the model edits, and the model sees what it finds."
    EXAMPLE = '[lsp_servers.ruff]\ncommand = "ruff"\nargs = ["server"]\nextensions = ["py"]'


def _row(status: ServerStatus) -> ListRow[ServerStatus]:
    mark = _MARKS[status.state]
    tools = count(len(status.tools), "tool") if status.tools else ""
    cells = partial(line, mark, (status.name, ""), (status.state, mark.style), (tools, MUTED))
    return ListRow(
        f"{status.source} {status.name}", cells, status, " ".join(name for name, _ in status.tools)
    )
