"""The expansions whose values are known before a line runs."""

import re
from collections.abc import Mapping

from hooks_core.shell.line import GIT_ROOT

VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-=?](.*))?\}", re.DOTALL)
_GIT_ROOT = re.compile(r"(\$\(|`)\s*git\s+rev-parse\s+--show-toplevel\b[^)`]*[)`]")
LONGEST_VALUE = 1024


class Values:
    """With no `variables`, nothing is known, not even what the line itself assigns."""

    def __init__(self, variables: Mapping[str, str] | None) -> None:
        self._variables = variables
        self._assigned: dict[str, str | None] = {}

    @property
    def home(self) -> str:
        return "~" if self._variables is None else self._variables.get("HOME", "~")

    def assign(self, name: str, value: str | None) -> None:
        self._assigned[name] = value

    def of(self, expansion: str) -> str | None:
        if self._variables is None:
            return None
        value = None
        if found := VARIABLE.fullmatch(expansion):
            name = found[1] or found[2]
            value = self._assigned.get(name, self._variables.get(name))
            if value is None and found[3] is not None and not set(found[3]) & set("$`'\"\\"):
                value = found[3]
        elif _GIT_ROOT.fullmatch(expansion):
            value = self._variables.get(GIT_ROOT)
        elif expansion in ("$(pwd)", "`pwd`"):
            value = self._variables.get("PWD")
        # Without a bound, `a=$a$a; a=$a$a; ...` would fill the memory.
        return None if value is None or len(value) > LONGEST_VALUE else value
