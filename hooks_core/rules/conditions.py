"""Whether a hook's `if`, or a deny or ask rule, selects a call.

A Claude Code hook's `if` means just what it means there. A deny or ask rule, or an `if` in an own
file, is a guard's reach, so it also covers the other ways of doing the same thing.
"""

import os
import re
from pathlib import Path

from hooks_core.domain.events import AFTER_TOOL_EVENTS, Event, ToolCall
from hooks_core.domain.hook import Hook
from hooks_core.domain.tools import EDIT, GLOB, GREP, SHELL, WRITE, target_path
from hooks_core.rules import commands
from hooks_core.rules.arguments import argument_fits
from hooks_core.rules.paths import PathPattern, hook_pattern
from hooks_core.rules.syntax import Rule, parse_rule
from hooks_core.shell.file_use import files_used
from hooks_core.support.places import Places


def holds(hook: Hook, event: Event, places: Places) -> bool:
    """With no tool call to test, an `if` never holds."""
    if not hook.condition:
        return True
    if (call := event.tool) is None:
        return False
    rule = parse_rule(hook.condition)
    if _covers(rule, hook, call):
        return not rule.pattern or _pattern_holds(rule, hook, call, places)
    # After a tool, a hook for `Edit(*.py)` is a formatter or the like, and expects a file in its input.
    is_before = event.name not in AFTER_TOOL_EVENTS
    if call.name == SHELL and _is_guard(hook) and is_before and rule.is_about_files:
        return _line_uses(hook_pattern(rule.pattern, hook, places), rule.is_about_reading, call, places)
    return False


def _is_guard(hook: Hook) -> bool:
    return hook.is_own or hook.is_permission_rule


def _covers(rule: Rule, hook: Hook, call: ToolCall) -> bool:
    if rule.names(call, own_names=hook.is_own):
        return True
    if not _is_guard(hook):
        return False
    if call.name in (EDIT, WRITE) and rule.is_about_files and rule.is_about_reading:
        return hook.type == "block"  # what may not be read may not be changed blindly either
    return rule.also_covers(call)


def _pattern_holds(rule: Rule, hook: Hook, call: ToolCall, places: Places) -> bool:
    if (fits := argument_fits(rule, call)) is not None:
        return fits
    if call.name == SHELL:
        return _command_holds(rule, hook, call, places)
    target, pattern = places.launch / (target_path(call) or ""), hook_pattern(rule.pattern, hook, places)
    glob = call.input.get("glob") if call.name in (GREP, GLOB) else None
    return any(map(pattern.matches, [target, *([target / glob] if isinstance(glob, str) and glob else [])]))


def _command_holds(rule: Rule, hook: Hook, call: ToolCall, places: Places) -> bool:
    reading, deep = commands.read_call(call, places), _is_guard(hook)
    # In doubt a hook runs. A permission rule would refuse outright, so it needs a real match.
    if not reading.is_parsed and not hook.is_permission_rule:
        return True
    if hook.gets_payload and commands.hides_a_program(reading, deep=deep):
        return True
    if deep:
        return commands.fits(rule.pattern, str(call.input.get("command")), reading, places.home)
    return commands.fits_as_written(rule.pattern, reading)


def _line_uses(pattern: PathPattern, reads: bool, call: ToolCall, places: Places) -> bool:
    used = (file for step in commands.read_call(call, places).possible_steps for file in files_used(step))
    # After a `cd` to who knows where, a rule for a lone name such as `.env` still holds.
    paths = {
        (file.use, Path(file.folder or places.launch, _with_home(file.word.text, places))) for file in used
    }
    return any(
        pattern.matches(path) or (use in ("remove", "sweep") and pattern.starts_below(path))
        for use, path in paths
        if reads == (use == "read") and (use != "sweep" or os.path.lexists(path))
    )


def _with_home(path: str, places: Places) -> str:
    """The parser leaves `~me/x`, and the `~` of `dd if=~/x`, as written."""
    if path.startswith("~/"):
        return f"{places.home}{path[1:]}"
    return os.path.expanduser(path) if re.match(r"~[\w.-]+(/|$)", path, re.ASCII) else path
