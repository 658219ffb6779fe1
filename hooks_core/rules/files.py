"""The rules that keep files from being read or changed, for those who enforce them: searches, the sandbox."""

from collections.abc import Callable, Container, Iterable
from functools import cache
from pathlib import Path

from hooks_core.domain.events import Agent, EventName
from hooks_core.domain.hook import Hook
from hooks_core.rules.paths import PathPattern, hook_pattern
from hooks_core.rules.syntax import parse_rule
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places


@lazy_dataclass(frozen=True)
class FileRule:
    hook: Hook
    """Its `type` is `block` or `ask`."""
    hides: bool
    """It is a Read rule. Any other is about changing a file."""
    pattern: PathPattern


def file_rules(
    hooks: Iterable[Hook], places: Places, agent: Agent | None = None, in_use: Container[str] = ()
) -> list[FileRule]:
    """Each `Read(...)` and `Edit(...)` rule that blocks or asks: for `agent`, or else for any agent."""
    rules = []
    for hook in hooks:
        decides = hook.runs and hook.type in ("block", "ask") and not hook.watch_only
        if hook.origin.owner and hook.origin.owner not in in_use:
            continue
        is_for_agent = agent is None or hook.agents is None or agent.is_among(hook.agents)
        if decides and is_for_agent and hook.condition and hook.event == EventName.PRE_TOOL_USE:
            rule = parse_rule(hook.condition)
            if rule.is_about_files:
                pattern = hook_pattern(rule.pattern, hook, places)
                rules.append(FileRule(hook, rule.is_about_reading, pattern))
    return rules


def read_denial(
    hooks: Iterable[Hook], places: Places, agent: Agent | None = None, in_use: Container[str] = ()
) -> Callable[[Path], bool]:
    """A test for the files that rules keep from being read, which a search must leave out."""
    rules = file_rules(hooks, places, agent, in_use)
    patterns = [rule.pattern for rule in rules if rule.hides and rule.hook.type == "block"]
    return cache(lambda path: any(pattern.matches(places.launch / path) for pattern in patterns))
