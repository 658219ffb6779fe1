"""The Plugins tab."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType

from hooks_core.dialects import dialect_named
from hooks_core.domain.plugin import Plugin
from hooks_core.sources.plugins.parts import parts_of
from hooks_core.support.text import one_line
from matcha_tui.ui.extensions.hooks.add_path import AddPathForm
from matcha_tui.ui.extensions.hooks.details import STATE_MARKS
from matcha_tui.ui.extensions.parts.browser import Browser
from matcha_tui.ui.extensions.parts.rows import ListRow
from matcha_tui.ui.extensions.parts.sheet import Block, labelled, marked, stacked
from matcha_tui.ui.widgets.wording import (
    ATTENTION,
    MUTED,
    ON,
    SCOPE_NAMES,
    dotted,
    line,
    text,
)


class PluginsView(Browser[Plugin]):
    ROW_ACTIONS = ("switch",)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "switch", "on/off"),
        Binding("a", "add", "add folder"),
    ]

    def rows(self) -> list[ListRow[Plugin]]:
        return [_row(plugin) for plugin in self.hooks.catalog.plugins]

    def describe(self, item: Plugin) -> Iterator[Block]:
        short = self.hooks.places.short
        yield stacked(
            text(dotted(item.title, item.version), "bold"),
            marked(STATE_MARKS[item.state], dotted(item.state, item.state_reason)),
            text(item.description, MUTED),
        )
        if item.unsupported:
            yield stacked(*(marked(ATTENTION, why) for why in item.unsupported))
        owner = "Managed" if item.managed else SCOPE_NAMES[item.scope]
        yield labelled(
            ("For", dialect_named(item.dialect).title),
            ("Folder", short(item.root)),
            ("Source", dotted(owner, "added" if item.source == item.root else short(item.source))),
            *((label, "\n".join(lines)) for label, lines in parts_of(item, self.hooks.catalog)),
        )

    def when_empty(self) -> Iterator[Block]:
        yield text("No plugins yet", "bold")
        yield text("Plugins that Claude Code or Codex has installed load here by themselves.")
        yield text("Press a to add the folder of any other, Cursor's and Gemini CLI's too.", MUTED)

    def action_switch(self) -> None:
        if (plugin := self.item) is None:
            return
        with self.dialog.reporting_errors():
            plugin = self.hooks.switch_plugin(plugin)
            self.reload()
            self.dialog.report(
                f"{one_line(plugin.name, 40)} is now {plugin.state}.", STATE_MARKS[plugin.state]
            )

    @work
    async def action_add(self) -> None:
        if path := await self.app.push_screen_wait(AddPathForm(self.hooks)):
            self.reload()
            is_plugin = any(plugin.root.is_relative_to(path) for plugin in self.hooks.catalog.plugins)
            aside = "" if is_plugin else " It holds no plugin; any hooks are in the Hooks tab."
            self.dialog.report(
                f"Added {self.hooks.places.short(path)}.{aside}", ON if is_plugin else ATTENTION
            )


def _row(plugin: Plugin) -> ListRow[Plugin]:
    mark = STATE_MARKS[plugin.state]
    state, tool = "" if plugin.runs else f"({plugin.state})", dialect_named(plugin.dialect).title
    cells = partial(line, mark, (one_line(plugin.title), ""), (state, mark.style), (tool, MUTED))
    return ListRow(f"{plugin.key} {plugin.root}", cells, plugin, plugin.description)
