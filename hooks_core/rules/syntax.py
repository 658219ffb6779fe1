"""A rule as it is written: a tool, and a pattern in brackets."""

import re
from functools import lru_cache

from hooks_core.domain.events import ToolCall
from hooks_core.domain.tools import GLOB, GREP, HOOK_TOOLS, TOOLS, WRITE, claude_names
from hooks_core.rules.wildcards import wildcard_matches
from hooks_core.support.errors import InvalidHookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import one_line

MAX_LENGTH = 4096

_RULE = lazy_pattern(r"([\w*.:-]+)\s*(?:\((.*)\))?", re.DOTALL)
_READERS = ("Read", "read_file")
_CHANGERS = ("Edit", "Write", "edit_file", "write_file")
_ALSO_COVERS = {"Edit": (WRITE,), "Read": (GREP, GLOB)}


@lazy_dataclass(frozen=True)
class Rule:
    tool: str
    """A tool's name, an MCP server's as `mcp__server`, or a pattern with `*`."""
    pattern: str = ""
    """What is in the brackets; empty for every call of the tool."""

    @property
    def is_about_files(self) -> bool:
        return bool(self.pattern) and self.tool in _READERS + _CHANGERS

    @property
    def is_about_reading(self) -> bool:
        return self.tool in _READERS

    def also_covers(self, call: ToolCall) -> bool:
        """`Edit` stands for writes too, and `Read` for searches."""
        return call.name in _ALSO_COVERS.get(self.tool, ())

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


def parse_allow_rule(text: str) -> Rule:
    """Also refuses a program's name where a tool's belongs, since such a rule would allow nothing."""
    rule = parse_rule(text)
    if (
        rule.tool[0].islower()
        and not re.search(r"__|\*", rule.tool)
        and rule.tool not in (*TOOLS, *HOOK_TOOLS)
    ):
        meant = f"{rule.tool.title()}({rule.pattern})" if rule.pattern else f"Bash({rule.tool} *)"
        raise InvalidHookError(f"No tool is named {rule.tool}. Did you mean {one_line(meant)}?")
    return rule
