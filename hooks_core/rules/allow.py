"""Allow rules. Where a guard's rule holds if any part of a call fits, these must cover every part."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from hooks_core.domain.events import ToolCall
from hooks_core.domain.tools import SHELL
from hooks_core.rules.commands import read_line
from hooks_core.rules.syntax import parse_rule
from hooks_core.shell import parse_as_written
from hooks_core.support.places import Places


@dataclass(frozen=True, slots=True)
class AllowRule:
    text: str


def covers(
    rules: Iterable[AllowRule], call: ToolCall, places: Places, is_protected: Callable[[Path], bool]
) -> bool:
    """Whether the rules, taken together, cover all that the call does."""
    about = [rule for each in rules if (rule := parse_rule(each.text)).names(call, own_names=True)]
    if any(not rule.pattern for rule in about):
        return True
    line = str(call.input.get("command"))
    if call.name != SHELL or not parse_as_written(line).is_single:
        return False
    return any(read_line(line, deep=False).matches(rule.pattern) for rule in about)
