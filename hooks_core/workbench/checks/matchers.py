"""Matchers that select nothing, or less than they name."""

import re
from collections.abc import Iterator, Sequence

from hooks_core.dialects import dialect_named
from hooks_core.domain import tools
from hooks_core.domain.events import POWERS, EventName, ToolCall
from hooks_core.domain.hook import Hook
from hooks_core.domain.matching import MatcherError, MatchStyle, matches, matches_all, plain_names
from hooks_core.sources.catalog import Catalog
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import one_line
from hooks_core.workbench.events.samples import SAMPLE_COMMAND, possible_events
from hooks_core.workbench.events.vocabulary import (
    ONLY_IN_MATCHA,
    closest,
    only_elsewhere,
    tool_names,
    tools_by_name,
)

_LIST_AS_REGEX = re.compile(r"\^?(?:\((?:\?:)?)?([\w|]+)\)?\$?")
_RULE = re.compile(r"(\w+)\(.*[ *./].*\)")
_ABOUT_MCP = re.compile(r"mcp|__|^\^?\(?\.[*+]|\(\?!", re.IGNORECASE)
_ABOUT_INPUT = re.compile(r"\\\.\(?\w|\w \w|\w/")  # a file's ending, a command or a path
_GLOB_STAR = re.compile(r"(?<=_)\*(?=\w)")
_MCP_PREFIX = re.compile(r"\^?\(?(mcp__|mcp_(?=[a-z])|MCP:)")


def faults(hook: Hook, catalog: Catalog) -> Iterator[str]:
    if matches_all(hook.matcher) or hook.matcher in (".*", "^.*$", ".+"):
        return
    dialect, events = dialect_named(hook.dialect), possible_events(hook)
    subjects = [dialect.subjects(hook, event) for event in events]
    names = list(dict.fromkeys(name for found in subjects for name in found or ()))
    powers = POWERS[hook.triggers[0]]
    try:
        if not names:
            if hook.triggers[0] is not EventName.NOTIFICATION:
                yield f"The matcher is ignored: {hook.native_event} has nothing to match. Remove it."
        elif names == [SAMPLE_COMMAND]:
            if tools_by_name().get(hook.matcher) == tools.SHELL:
                yield f"At {hook.native_event} the matcher tests the command, not the tool. Remove it."
        elif powers.subject == "tool":
            servers = [found.name.replace(":", "_") for found in catalog.declarations if found.kind == "mcp"]
            yield from _tool_faults(_MatcherCheck(hook, names, "tool"), servers)
        elif powers.values or not powers.subject:
            yield from _MatcherCheck(hook, names, powers.subject.replace("_", " ") or "event").faults()
    except MatcherError as error:
        yield str(error)


def _tool_faults(matcher: "_MatcherCheck", mcp_servers: Sequence[str]) -> Iterator[str]:
    hook = matcher.hook
    parts = plain_names(hook.matcher, hook.match_style) or hook.matcher.split("|")
    mcp_faults = [fault for part in parts if (fault := _mcp_fault(part, hook))]
    # Files that serve several tools list each one's spelling, and one that works is enough.
    if mcp_faults and not any(_MCP_PREFIX.match(part) and not _mcp_fault(part, hook) for part in parts):
        yield from mcp_faults
    elif (rule := _RULE.fullmatch(hook.matcher)) and rule[1] in tools_by_name():
        move = f', and "if": "{hook.matcher}"' if "if" in dialect_named(hook.dialect).keys else ""
        name = matcher.meant_by(rule[1]) or rule[1]
        yield f'The matcher "{hook.matcher}" is tried on the tool\'s name only. Write "{name}"{move}.'
    else:
        yield from matcher.faults(
            may_select_more=any(_may_name_mcp(part, hook, mcp_servers) for part in parts)
        )


def _may_name_mcp(part: str, hook: Hook, mcp_servers: Sequence[str]) -> bool:
    """The servers' tools are not known until they run, so this goes by the look of the matcher."""
    if plain_names(hook.matcher, hook.match_style) is not None:
        return "__" in part
    if _ABOUT_INPUT.search(hook.matcher):
        return False
    return bool(_ABOUT_MCP.search(part)) or "MCP" in hook.native_event or any(s in part for s in mcp_servers)


def _mcp_fault(part: str, hook: Hook) -> str:
    is_plain = plain_names(hook.matcher, hook.match_style) is not None
    if is_plain and "__" in part and not part.startswith("mcp__"):
        return "" if hook.is_own else f'"{part}" selects no tool. Write "mcp__{part}".'
    if not (prefix := _MCP_PREFIX.match(part)) or part == "mcp__*":  # as a regex, that fits mcp_ too
        return ""
    spelling = tool_names(hook.dialect, tools.call_named("SERVER__TOOL", {}))[-1]
    if not spelling.startswith(f"{prefix[1]}SERVER") and spelling != f"{prefix[1]}TOOL":
        return f'"{part}" selects no tool: {dialect_named(hook.dialect).title} names MCP tools {spelling}.'
    if (as_regex := _GLOB_STAR.sub(".*", part)) != part:
        return f'"{part}" is a regular expression, in which * repeats the _. Write "{as_regex}".'
    if is_plain and "__" not in (server := part.rstrip("_")).removeprefix("mcp__"):
        return f'"{part}" must be a whole name, so it selects no tool. Write "{server}__.*".'
    return ""


@lazy_dataclass(frozen=True)
class _MatcherCheck:
    hook: Hook
    names: list[str]
    """What it is tried on in Matcha."""
    noun: str

    def faults(self, *, may_select_more: bool = False) -> Iterator[str]:
        whole = self.hook.matcher
        if self._selects_anything(whole) or may_select_more:
            lacked = ONLY_IN_MATCHA.get(self.hook.dialect, ())
            for part in self._parts():
                meant = None if self._selects_anything(part) else self.meant_by(part)
                if meant and not self._selects_by_any_name(meant) and meant not in lacked:
                    yield f'"{part}" in the matcher selects no {self.noun}. Did you mean "{meant}"?'
            return
        words = re.findall(r"[A-Za-z_]\w+", whole)
        fixes = list(dict.fromkeys(filter(None, map(self.meant_by, words))))
        if len(fixes) > 1 and self.hook.match_style is MatchStyle.EXACT:
            fix = f"Here it must equal one value: write a group for each of {', '.join(fixes)}."
        elif fixes:
            fix = f'Did you mean "{"|".join(fixes)}"?'
        else:
            fix = f"It is tried on {', '.join(name for name in self.names if name not in tools.HOOK_TOOLS)}."
        yield f'The matcher "{one_line(whole)}" selects no {self.noun}, so the hook never fires. {fix}'

    def meant_by(self, word: str) -> str | None:
        """The name, in the hook's own dialect, that `word` stands for or is a slip for."""
        if word in self.names:
            return word
        others = tools_by_name() if self.noun == "tool" else {}
        close = word if word in others else closest(word, [*self.names, *others, *self._elsewhere()], 0.78)
        if close in self.names or close in self._elsewhere() or close is None:
            return close
        spellings = tool_names(self.hook.dialect, ToolCall(others[close], {}))
        return next((name for name in spellings if name in self.names), None)

    def _elsewhere(self) -> list[str]:
        return only_elsewhere(self.hook.dialect, POWERS[self.hook.triggers[0]].subject)

    def _selects_anything(self, matcher: str) -> bool:
        return matches(matcher, self.hook.match_style, (*self.names, *self._elsewhere()))

    def _selects_by_any_name(self, name: str) -> bool:
        """Whether the matcher already selects that tool, by any of its names."""
        tool = tools_by_name().get(name) if self.noun == "tool" else None
        spellings = tool_names(self.hook.dialect, ToolCall(tool, {})) if tool else ()
        return matches(self.hook.matcher, self.hook.match_style, (name, *spellings))

    def _parts(self) -> list[str]:
        listed = plain_names(self.hook.matcher, self.hook.match_style)
        found = _LIST_AS_REGEX.fullmatch(self.hook.matcher)
        return [
            part for part in listed or (found[1].split("|") if found else ()) if part and "__" not in part
        ]
