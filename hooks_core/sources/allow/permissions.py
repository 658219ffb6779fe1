"""The allow rules in force in one session."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hooks_core.domain.events import ToolCall
from hooks_core.domain.hook import State
from hooks_core.sources.allow.declared import changing_saved_rules, remove_rule, saved_file, top_folder
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.declarations import Declaration

if TYPE_CHECKING:
    from hooks_core.rules.allow import Coverage


class Permissions:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.given: list[str] = []
        """The rules of `--allow`."""

    @property
    def declared(self) -> list[Declaration]:
        """The rules in files, whatever their state."""
        return [found for found in self._catalog.declarations if found.kind == "allow"]

    def allows(self, call: ToolCall, extra_rules: Sequence[str] = ()) -> bool:
        """Whether the rules in force, with `extra_rules`, cover all that the call does."""
        return bool(self.given or extra_rules or self.declared) and self._coverage(extra_rules).covers(call)

    def suggest(self, call: ToolCall) -> list[str]:
        from hooks_core.rules.suggestions import suggested_rules

        return suggested_rules(call, self._coverage(), self._catalog.places)

    def save(self, rules: Sequence[str]) -> None:
        """Keep rules for this project. Raises MatchaError."""
        with changing_saved_rules(self._catalog.places) as saved:
            saved += [rule for rule in rules if rule not in saved]
        self._catalog.reload()

    def remove(self, rule: Declaration | str) -> None:
        """A rule from its file, or one of `given`. Raises MatchaError."""
        if isinstance(rule, str):
            self.given.remove(rule)
        else:
            remove_rule(rule, self._catalog.places)
            self._catalog.reload()

    def is_saved(self, rule: Declaration) -> bool:
        return rule.source == saved_file(self._catalog.places)

    def _coverage(self, extra_rules: Sequence[str] = ()) -> "Coverage":
        from hooks_core.rules.allow import AllowRule, Coverage

        places = self._catalog.places
        active = (rule for rule in self.declared if rule.state is State.ACTIVE)
        rules = [AllowRule(rule.name, rule.folder, top_folder(rule, places)) for rule in active]
        return Coverage(rules, places, self._catalog.is_protected).adding([*self.given, *extra_rules])
