"""An `if` or `paths` that can never hold, and options that cancel each other."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from hooks_core.domain import tools
from hooks_core.domain.events import AFTER_TOOL_EVENTS, POWERS, STOP_EVENTS, ToolCall
from hooks_core.domain.hook import Hook
from hooks_core.engine.answer_limits import can_fail_closed
from hooks_core.rules import parse_rule
from hooks_core.rules.conditions import holds
from hooks_core.support.places import Places
from hooks_core.workbench.events.samples import possible_events, sample_event, selects
from hooks_core.workbench.events.vocabulary import closest, only_elsewhere, tools_by_name

_SEVERAL_GLOBS = re.compile(r"[^{]*\*[^{]*[,| ]\*")
_CHANGE_NOTHING = (tools.READ, tools.GLOB, tools.GREP)


def faults(hook: Hook, places: Places) -> Iterator[str]:
    if hook.condition:
        yield from _rule_faults(hook, places)
    if hook.paths is not None:
        yield from _paths_faults(hook, hook.paths)
    if hook.in_background and hook.on_failure != "continue":
        yield '"onFailure" has no effect: nothing waits for a hook that runs in the background.'
    elif hook.on_failure != "continue" and not can_fail_closed(hook, sample_event(hook.triggers[0])):
        yield f'"onFailure" has no effect: a failed run stops nothing at {hook.event}.'


def _selected_calls(hook: Hook) -> list[ToolCall]:
    return [event.tool for event in possible_events(hook) if event.tool and selects(hook, event)]


def _rule_faults(hook: Hook, places: Places) -> Iterator[str]:
    never = f'"if": "{hook.condition}" never holds'
    if POWERS[hook.triggers[0]].subject != "tool":
        yield f'{never}, since {hook.event} has no tool call to test. Remove "if".'
        return
    rule = parse_rule(hook.condition)
    if "__" in rule.tool or "*" in rule.tool or rule.tool in only_elsewhere(hook.dialect):
        return
    # Small models write Bash(read_file). A plain word, such as grep, may well be a program too.
    inner = re.fullmatch(r"Bash\(([a-z]+_\w+|[A-Z]\w+)(?:[ :].*)?\)", hook.condition)
    if inner and inner[1] in tools_by_name():
        tool = _claude_name(inner[1])
        yield f"{never}: {inner[1]} is a tool, not a program. Write {tool}(...) with what it should match."
    any_call, events = replace(hook, condition=rule.tool), possible_events(hook)
    covered = [event for event in events if holds(any_call, event, places)]
    if not covered:
        close = closest(rule.tool, tools_by_name())
        name = close and _claude_name(close)
        fix = f"Did you mean {name}?" if name else f"Write a tool and a pattern, such as Bash({rule.tool} *)."
        yield f"{never}: no tool is named {rule.tool}. {fix}"
    elif _selected_calls(hook) and not any(selects(hook, event) for event in covered):
        yield f'{never}: the matcher "{hook.matcher}" does not select {rule.tool}. Make them name one tool.'


def _claude_name(tool: str) -> str:
    """Of a tool that any dialect names so."""
    return tools.claude_names(ToolCall(tools_by_name()[tool], {}))[0]


def _paths_faults(hook: Hook, globs: list[str]) -> Iterator[str]:
    event, calls = hook.triggers[0], _selected_calls(hook)
    never = '"paths" never matches'
    if not globs:
        yield f"{never}: the list is empty. Add a glob such as **/*.py, or remove it."
    elif event not in STOP_EVENTS and POWERS[event].subject != "tool":
        yield f"{never}: {event} has no files. It works at Stop and at a tool's events."
    elif calls and event in AFTER_TOOL_EVENTS and all(call.name in _CHANGE_NOTHING for call in calls):
        yield f'{never}: {hook.matcher} changes no file. For the file that is read, use "if": "Read(...)".'
    elif calls and event not in AFTER_TOOL_EVENTS and not any(map(tools.target_path, calls)):
        yield f"{never}: what {hook.matcher} changes is known only after it runs. Use PostToolUse or Stop."
    for glob in globs:
        if glob.startswith(("~", "$", "^")) or glob.endswith("$") or ".." in PurePath(glob).parts:
            yield f'"{glob}" in "paths" never matches. Write a glob from the project root, such as src/**.'
        elif _SEVERAL_GLOBS.match(glob):
            yield f'"{glob}" in "paths" is read as one glob. Write a list, such as ["*.py", "*.js"].'
