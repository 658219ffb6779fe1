"""Rules such as `Bash(git push *)` and `Edit(src/**)`: a hook's `if`, and Claude Code's permissions.

A Claude Code hook's `if` means just what it means there. A permission rule, or an `if` in an own
file, is a guard's reach, so it also covers the other ways of doing the same thing.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from hooks_core.domain.events import Event, ToolCall
from hooks_core.domain.hook import Hook
from hooks_core.domain.tools import EDIT, GLOB, GREP, SHELL, SUBAGENT, TOOLS, WRITE, claude_names, target_path
from hooks_core.rules import commands, paths
from hooks_core.rules.wildcards import wildcard_matches
from hooks_core.support.errors import InvalidHookError
from hooks_core.support.places import Places
from hooks_core.support.text import compact_json, one_line

MAX_LENGTH = 4096

_RULE = re.compile(r"([\w*.:-]+)\s*(?:\((.*)\))?", re.DOTALL)
_ARGUMENT = re.compile(r"(\w+)\s*:\s*(.*)", re.DOTALL)
_ALSO_COVERS = {"Edit": (WRITE,), "Read": (GREP, GLOB)}
_PROGRAMS = ("command", "http", "prompt")


@dataclass(frozen=True, slots=True)
class Rule:
    tool: str
    """A tool's name, an MCP server's as `mcp__server`, or a pattern with `*`."""
    pattern: str = ""
    """What is in the brackets; empty for every call of the tool."""

    def names(self, call: ToolCall, *, own_names: bool = False) -> bool:
        """Whether the rule is about this call's tool."""
        names = [*claude_names(call), *([call.name] if own_names else [])]
        if call.mcp:
            names.append(f"mcp__{call.mcp.server}")
        return any(wildcard_matches(self.tool, name) for name in names)


@lru_cache(maxsize=4096)
def parse_rule(text: str) -> Rule:
    if len(text) > MAX_LENGTH:
        raise InvalidHookError(f"A rule must hold at most {MAX_LENGTH} characters.")
    found = _RULE.fullmatch(text.strip())
    if not found or re.search(r"\)\s*(\|\|?|,|&&)\s*[A-Z]\w+\(", text):
        raise InvalidHookError(
            f"{one_line(text)} is not one rule. Write a tool and a pattern, such as Bash(git push *) "
            "or Edit(src/**)."
        )
    pattern = re.sub(r"\\([()])", r"\1", found[2] or "").strip()
    return Rule(found[1], "" if pattern == "*" else pattern)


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
        return any(paths.matches(rule.pattern, name, hook, places) for name in files)
    return False


def read_denial(hooks: Iterable[Hook], places: Places) -> Callable[[Path], bool]:
    """A test for the files that deny rules keep from being read, which a search must leave out."""
    denials = [(denied, hook) for hook in hooks if hook.runs and (denied := _denied_reads(hook))]
    return cache(lambda path: any(paths.matches(denied, path, hook, places) for denied, hook in denials))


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
    return any(paths.matches(rule.pattern, path, hook, places) for path in [target, *searched])


def _command_holds(rule: Rule, hook: Hook, line: str) -> bool:
    reading = commands.read_line(line, deep=_is_guard(hook))
    # In doubt a hook runs. A permission rule would refuse outright, so it needs a real match.
    if not reading.parsed and not hook.is_permission_rule:
        return True
    return (reading.hides_a_program and hook.type in _PROGRAMS) or reading.matches(rule.pattern)
