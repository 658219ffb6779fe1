"""Rules such as `Bash(git push *)` and `Edit(src/**)`: a hook's `if`, and Claude Code's permissions.

A Claude Code hook's `if` means just what it means there. A permission rule, or an `if` in an own
file, is a guard's reach, so it also covers the other ways of doing the same thing.
"""

import re
from pathlib import Path

from hooks_core.domain.events import Event, ToolCall
from hooks_core.domain.hook import Hook
from hooks_core.domain.tools import EDIT, GLOB, GREP, SHELL, SUBAGENT, TOOLS, WRITE, target_path
from hooks_core.rules import commands, paths
from hooks_core.rules.files import FileRule, file_rules, read_denial
from hooks_core.rules.syntax import Rule, parse_rule
from hooks_core.rules.wildcards import wildcard_matches
from hooks_core.support.places import Places
from hooks_core.support.text import compact_json

__all__ = ["FileRule", "Rule", "file_rules", "holds", "parse_rule", "read_denial"]

_ARGUMENT = re.compile(r"(\w+)\s*:\s*(.*)", re.DOTALL)
_ALSO_COVERS = {"Edit": (WRITE,), "Read": (GREP, GLOB)}
_PROGRAMS = ("command", "http", "prompt")


def holds(hook: Hook, event: Event, places: Places) -> bool:
    """Whether the hook's `if` selects this event. With no tool call to test, it never does."""
    if not hook.condition:
        return True
    if (call := event.tool) is None:
        return False
    rule = parse_rule(hook.condition)
    if _covers(rule, hook, call):
        return not rule.pattern or _pattern_holds(rule, hook, call, places)
    if hook.is_permission_rule and call.name == SHELL and rule.pattern and rule.tool in _ALSO_COVERS:
        files = commands.files_used(str(call.input.get("command")), written=rule.tool == "Edit")
        return any(_path_holds(rule, name, hook, places) for name in files)
    return False


def _denied_reads(hook: Hook) -> str:
    """The path pattern of a deny rule for Read; empty for any other hook."""
    if not (hook.is_permission_rule and hook.type == "block"):
        return ""
    rule = parse_rule(hook.condition)
    return rule.pattern if rule.tool == "Read" else ""


def _covers(rule: Rule, hook: Hook, call: ToolCall) -> bool:
    if rule.names(call, own_names=hook.is_own):
        return True
    if call.name in (EDIT, WRITE) and _denied_reads(hook):
        return True  # what may not be read may not be changed blindly either
    return _is_guard(hook) and call.name in _ALSO_COVERS.get(rule.tool, ())


def _is_guard(hook: Hook) -> bool:
    return hook.is_own or hook.is_permission_rule


def _pattern_holds(rule: Rule, hook: Hook, call: ToolCall, places: Places) -> bool:
    shape = TOOLS.get(call.name)
    named = _ARGUMENT.fullmatch(rule.pattern)
    is_prefix = call.name == SHELL and rule.pattern.endswith(":*")  # `timeout:*` is about the program
    if named and not is_prefix and (shape is None or named[1] in shape.optional):
        value = call.input.get(named[1])
        return value is not None and wildcard_matches(
            named[2], value if isinstance(value, str) else compact_json(value)
        )
    if call.name == SHELL:
        return _command_holds(rule, hook, str(call.input.get("command")))
    if call.name == SUBAGENT:
        return wildcard_matches(rule.pattern, str(call.input.get("subagent_type") or "general-purpose"))
    if shape is None:
        return False
    target = target_path(call) or places.launch
    searched = [target / glob] if isinstance(glob := call.input.get("glob"), str) and glob else []
    return any(_path_holds(rule, path, hook, places) for path in [target, *searched])


def _command_holds(rule: Rule, hook: Hook, line: str) -> bool:
    reading = commands.read_line(line, deep=_is_guard(hook))
    # In doubt a hook runs. A permission rule would refuse outright, so it needs a real match.
    if not reading.parsed and not hook.is_permission_rule:
        return True
    return (reading.hides_a_program and hook.type in _PROGRAMS) or reading.matches(rule.pattern)


def _path_holds(rule: Rule, path: Path | str, hook: Hook, places: Places) -> bool:
    name = re.sub(r"^\$(HOME|\{HOME\})/", "~/", str(path))
    spelled = places.home / name[2:] if name.startswith("~/") else places.launch / name
    return paths.hook_pattern(rule.pattern, hook, places).matches(spelled)
