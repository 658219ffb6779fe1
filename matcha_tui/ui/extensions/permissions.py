"""The Permissions tab: what runs with no card, and Claude Code's rules that ask or deny."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from hooks_core.domain.hook import Hook, State
from hooks_core.sources.declarations import Declaration
from hooks_core.support.text import one_line, visible
from matcha_tui.ui.extensions.parts.browser import Browser
from matcha_tui.ui.extensions.parts.rows import ListRow
from matcha_tui.ui.extensions.parts.sheet import Block, indented, labelled, marked, stacked
from matcha_tui.ui.widgets.wording import ACCENT, ATTENTION, BROKEN, MUTED, OFF, ON, Mark, dotted, text

Rule = Declaration | Hook | str
"""An allow rule in a file, a deny or ask rule, or one from the command line."""
_MARKS = {State.ACTIVE: ON, State.UNTRUSTED: ATTENTION, State.CHANGED: ATTENTION, State.INVALID: BROKEN}
_MEANINGS = {
    "allow": "What it covers runs with no card, unless a hook or rule blocks it or asks.",
    "ask": "What it matches takes a card in every mode.",
    "deny": "What it matches is refused in every mode.",
}


class PermissionsView(Browser[Rule]):
    ROW_ACTIONS = ("remove",)
    BINDINGS: ClassVar[list[BindingType]] = [Binding("d", "remove", "remove")]

    def rows(self) -> list[ListRow[Rule]]:
        permissions = self.hooks.permissions
        restricting = [
            hook for hook in self.hooks.catalog.hooks if hook.is_permission_rule and hook.condition
        ]
        rules: list[Rule] = [*permissions.given, *permissions.declared, *restricting]
        return [self._row(rule) for rule in rules]

    def _row(self, rule: Rule) -> ListRow[Rule]:
        kind, written, source = _kind(rule), _written(rule), self._source(rule)
        cells = partial(Content.assemble, _mark(rule), (f" {kind:5} ", MUTED), one_line(written, 160))
        return ListRow(f"{source} {kind} {written}", cells, rule, source)

    def describe(self, item: Rule) -> Iterator[Block]:
        state = "active" if isinstance(item, str) else dotted(item.state, item.state_reason)
        yield stacked(text(_written(item), "bold"), marked(_mark(item), state))
        yield text(_MEANINGS[_kind(item)])
        yield labelled(("Source", self._source(item)))

    def when_empty(self) -> Iterator[Block]:
        yield text("No allow rules yet", "bold")
        config = self.hooks.places.short(self.hooks.places.config_file)
        yield text(
            f'What a rule covers runs with no card. Choose "Always allow" at a card, or add to {config}:'
        )
        yield indented(text('[permissions]\nallow = ["Bash(pytest *)", "Edit(docs/**)"]', ACCENT))

    def _source(self, rule: Rule) -> str:
        if isinstance(rule, str):
            return "--allow, for this run"
        is_saved = isinstance(rule, Declaration) and self.hooks.permissions.is_saved(rule)
        return (
            "Always allowed at a card, in this project" if is_saved else self.hooks.places.short(rule.source)
        )

    def action_remove(self) -> None:
        if isinstance(rule := self.item, Hook):
            self.dialog.report(
                f"Matcha does not edit {self._source(rule)}. The Hooks tab switches it off.", OFF
            )
        elif rule is not None:
            with self.dialog.reporting_errors():
                self.hooks.permissions.remove(rule)
                self.dialog.report(f"Removed {_written(rule)}.")
            self.reload()


def _kind(rule: Rule) -> str:
    return "allow" if not isinstance(rule, Hook) else "deny" if rule.type == "block" else "ask"


def _written(rule: Rule) -> str:
    return visible(rule if isinstance(rule, str) else rule.condition if isinstance(rule, Hook) else rule.name)


def _mark(rule: Rule) -> Mark:
    return ON if isinstance(rule, str) else _MARKS.get(rule.state, OFF)
