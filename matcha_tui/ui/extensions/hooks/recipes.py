"""Picking a ready-made hook."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from hooks_core.domain.hook import Scope
from hooks_core.editing.editor import EditResult
from hooks_core.system import HookSystem
from hooks_core.workbench.recipes import RECIPES, Recipe, plan_recipe
from matcha_tui.ui.extensions.parts.browser import Browser
from matcha_tui.ui.extensions.parts.dialog import HooksDialog
from matcha_tui.ui.extensions.parts.rows import ListRow
from matcha_tui.ui.extensions.parts.sheet import Block, labelled
from matcha_tui.ui.widgets.wording import DONE, OFF, SCOPE_NAMES, dotted, line, text


class RecipesView(Browser[Recipe]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "add", "add", priority=True),
        Binding("g", "add('user')", "add as Global"),
        Binding("p", "add('project')", "add to Project"),
    ]

    def rows(self) -> list[ListRow[Recipe]]:
        return [
            ListRow(
                r.name, partial(line, DONE if self._scopes_with(r) else OFF, (r.title, "")), r, r.description
            )
            for r in RECIPES
        ]

    def _scopes_with(self, recipe: Recipe) -> list[str]:
        return [SCOPE_NAMES[hook.scope] for hook in self.hooks.catalog.hooks if hook.name == recipe.name]

    def describe(self, item: Recipe) -> Iterator[Block]:
        yield text(item.title, "bold")
        yield text(item.description)
        yield labelled(
            ("Event", dotted(item.fields["event"], item.fields.get("matcher", ""))),
            ("Script", item.script),
            ("Goes in", SCOPE_NAMES[item.scope]),
            ("Added", ", ".join(self._scopes_with(item))),
        )

    @work(exclusive=True)
    async def action_add(self, scope: Scope | None = None) -> None:
        if recipe := self.item:
            with self.dialog.reporting_errors():
                if result := await self.dialog.write(plan_recipe(self.hooks.editor, recipe.name, scope)):
                    self.dialog.finish(result)


class RecipesScreen(HooksDialog[EditResult]):
    def __init__(self, hooks: HookSystem) -> None:
        super().__init__(hooks, "Recipes")
        self._view = RecipesView(self)

    def compose_body(self) -> ComposeResult:
        yield self._view

    def on_mount(self) -> None:
        self._view.enter()
