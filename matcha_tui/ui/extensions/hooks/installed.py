"""The Installed view: every hook by source, and all that can be done to one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType

from hooks_core.dialects import dialect_named
from hooks_core.domain.facts import HookFinished, HooksChanged
from hooks_core.domain.hook import Hook, Problem, State
from hooks_core.domain.questions import Section
from hooks_core.editing.editor import EditResult
from hooks_core.support.errors import HookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import count, one_line
from hooks_core.workbench.proofs.proving import prove, prove_all
from hooks_core.workbench.proofs.status import KeptProofs, runs_no_code
from hooks_core.workbench.report import proofs_text
from matcha_tui.ui.extensions.hooks.add_path import AddPathForm
from matcha_tui.ui.extensions.hooks.details import STATE_MARKS, hook_details, hook_line, trigger_width
from matcha_tui.ui.extensions.hooks.form import HookForm
from matcha_tui.ui.extensions.hooks.problems import problem_details, problem_row
from matcha_tui.ui.extensions.hooks.recipes import RecipesScreen
from matcha_tui.ui.extensions.hooks.replay import ReplayForm
from matcha_tui.ui.extensions.hooks.trial import TrialForm
from matcha_tui.ui.extensions.parts.browser import Browser
from matcha_tui.ui.extensions.parts.dialog import yes_or_no
from matcha_tui.ui.extensions.parts.rows import ListRow
from matcha_tui.ui.extensions.parts.sheet import Block, stacked
from matcha_tui.ui.widgets.wording import (
    BAD,
    BROKEN,
    DONE,
    MUTED,
    SCOPE_NAMES,
    WAITING,
    dotted,
    heading,
    text,
)

_EMPTY = """\
A hook runs at a point in the agent's loop. It can block a command, ask you first, or remind the model.

Press r to pick a ready-made one, n to write your own, or a to load hooks from a path. \
You can also ask for one in the chat."""


@lazy_dataclass()
class Source:
    title: str
    path: Path | None = None
    """Set if the user can stop loading it."""
    hooks: list[Hook] = field(default_factory=list)


Listed = Hook | Problem | Source | None
"""None is the heading of the problems."""


class InstalledView(Browser[Listed]):
    FOLLOWS = (HooksChanged, HookFinished)
    ROW_ACTIONS = ("switch", "edit", "delete", "test", "prove", "replay")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "switch", "on/off"),
        Binding("n", "new", "new"),
        Binding("r", "recipes", "recipes"),
        Binding("e", "edit", "edit"),
        Binding("d", "delete", "delete"),
        Binding("d", "remove_path", "remove path"),
        Binding("a", "add_path", "add path"),
        Binding("x", "test", "test"),
        Binding("v", "prove", "examples"),
        Binding("p", "replay", "replay"),
    ]

    def rows(self) -> list[ListRow[Listed]]:
        self._stats, self._proofs = self.hooks.runs.stats(), KeptProofs(self.hooks.places)
        if due := [
            hook for hook in self.hooks.catalog.hooks if runs_no_code(hook) and self._proofs.is_due(hook)
        ]:
            self._prove_unasked(due)
        rows: list[ListRow[Listed]] = []
        if problems := [problem_row(problem, self.hooks.places) for problem in self.hooks.catalog.problems]:
            rows.append(
                ListRow("problems", partial(heading, "Problems", len(problems), BAD), None, children=problems)
            )
        column = trigger_width(self.hooks.catalog.hooks)
        for source in self._sources():
            hooks = [self._hook_row(hook, column) for hook in source.hooks]
            rows.append(
                ListRow(source.title, partial(heading, source.title, len(hooks)), source, children=hooks)
            )
        return rows

    def _sources(self) -> list[Source]:
        places = self.hooks.places
        added = {
            path: Source(f"Added · {places.short(path)}", path) for path in self.hooks.catalog.added_paths
        }
        plugins = {plugin.key: f"plugin {plugin.name}" for plugin in self.hooks.catalog.plugins}
        standard: dict[str, Source] = {}
        listed = (hook for hook in self.hooks.catalog.hooks if not hook.is_connection)
        for origin, of_file in groupby(listed, key=lambda hook: hook.origin):
            first, *rest = of_file
            title = dotted(
                "Managed" if origin.managed else SCOPE_NAMES[first.scope],
                "" if first.is_own else dialect_named(first.dialect).title,
                plugins.get(origin.plugin_key, ""),
            )
            source = (
                added[origin.added] if origin.added in added else standard.setdefault(title, Source(title))
            )
            if first.source.parent == places.user_hooks:
                source.path = places.user_hooks
            source.hooks += [first, *rest]
        return [*standard.values(), *added.values()]

    def _hook_row(self, hook: Hook, column: int) -> ListRow[Hook]:
        keywords = (hook.id, hook.name, hook.description, hook.matcher, hook.summary, hook.source.name)
        line = partial(hook_line, hook, self._stats.get(hook.id), self._proofs.status(hook), column)
        return ListRow(hook.id, line, hook, " ".join([*keywords, hook.type, hook.state]), fitted=line)

    def describe(self, item: Listed) -> Iterator[Block]:
        places = self.hooks.places
        if isinstance(item, Hook):
            yield from hook_details(item, self._stats.get(item.id), self._proofs.status(item), places)
        elif isinstance(item, Problem):
            yield from problem_details(item, places)
        elif isinstance(item, Source):
            yield text(item.title, "bold")
            yield stacked(
                *(
                    text(places.short(file)) + text(f" · {count(number, 'hook')}", MUTED)
                    for file, number in Counter(hook.source for hook in item.hooks).items()
                )
            )
            if not item.hooks:
                yield text("No hooks were found there.", MUTED)
        else:
            yield text("Faults in hook files. Each names its place and the fix.", MUTED)

    def when_empty(self) -> list[Block]:
        return [text("No hooks yet", "bold"), text(_EMPTY)]

    @property
    def hook(self) -> Hook | None:
        return self.item if isinstance(self.item, Hook) else None

    def _needed_hook(self) -> Hook:
        if self.hook is None:
            raise HookError("Move to a hook first.")
        return self.hook

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        on_path = isinstance(self.item, Source) and self.item.path is not None
        if action == "remove_path":
            return on_path
        return not (action == "delete" and on_path) and super().check_action(action, parameters)

    def action_switch(self) -> None:
        with self.dialog.reporting_errors():
            hook = self._needed_hook()
            hook = self.hooks.set_enabled(hook.id, hook.state is State.DISABLED)
            self.reload()
            self.dialog.report(f"{one_line(hook.label, 40)} is now {hook.state}.", STATE_MARKS[hook.state])

    def action_new(self) -> None:
        self.app.push_screen(HookForm(self.hooks), self._show_result)

    def action_recipes(self) -> None:
        self.app.push_screen(RecipesScreen(self.hooks), self._show_result)

    def action_edit(self) -> None:
        with self.dialog.reporting_errors():
            hook = self.hooks.editor.editable(self._needed_hook().id)
            self.app.push_screen(HookForm(self.hooks, hook), self._show_result)

    @work(exclusive=True, group="edit")
    async def action_delete(self) -> None:
        with self.dialog.reporting_errors():
            self._show_result(await self.dialog.write(self.hooks.editor.plan_delete(self._needed_hook().id)))

    def _show_result(self, result: EditResult | None) -> None:
        if result:
            self.enter(result.hook.id if result.hook else "")
            self.dialog.report(result.for_user)

    @work(exclusive=True, group="edit")
    async def action_add_path(self) -> None:
        if path := await self.app.push_screen_wait(AddPathForm(self.hooks)):
            self.enter()
            self.dialog.report(f"Hooks now load from {self.hooks.places.short(path)}.")

    @work(exclusive=True, group="edit")
    async def action_remove_path(self) -> None:
        source = self.item
        if not isinstance(source, Source) or source.path is None:
            return
        name = self.hooks.places.short(source.path)
        sections = (Section("Path", name), Section("", "Its hooks stop running. No file is deleted."))
        if await self.dialog.confirm(
            yes_or_no("hook_change", "Stop loading this path?", sections, "Remove", "Keep")
        ):
            with self.dialog.reporting_errors():
                self.hooks.remove_path(str(source.path))
                self.enter()
                self.dialog.report(f"Hooks no longer load from {name}. Add the path to bring them back.")

    def action_test(self) -> None:
        self.app.push_screen(TrialForm(self.hooks, self.hook))

    @work(exclusive=True, group="unasked")
    async def _prove_unasked(self, hooks: list[Hook]) -> None:
        """Only for hooks that run no code: opening the tab must have no side effects."""
        proofs = [await prove(self.hooks, hook) for hook in hooks]
        self._proofs.keep(proofs)
        if not any(map(KeptProofs(self.hooks.places).is_due, hooks)):  # or a read-only home would loop
            self.reload()

    @work(exclusive=True, group="prove")
    async def action_prove(self) -> None:
        self.dialog.report("Running the examples…", WAITING)
        found = await prove_all(self.hooks)
        self._proofs.keep(found.proofs)
        self.reload()
        misses = [
            f"{result.example.title}: {result.miss}" for proof in found.proofs for result in proof.misses
        ]
        summary = proofs_text(found, self.hooks.places).rpartition("\n")[2]
        self.dialog.report("\n".join([summary, *misses[:3]]), DONE if found.holds else BROKEN)

    def action_replay(self) -> None:
        self.app.push_screen(ReplayForm(self.hooks, self.hook))
