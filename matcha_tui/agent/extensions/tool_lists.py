"""`tools` and `disallowed-tools`. A name is about a whole tool, and `Bash(git *)` about some of its calls."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from hooks_core.domain.definition import Definition
from hooks_core.domain.events import Event, EventName, McpTool, ToolCall
from hooks_core.domain.hook import OWN_DIALECT, Entry, Hook, Origin, permission_rule
from hooks_core.domain.tools import claude_names
from hooks_core.sources.catalog import Catalog


def gives_tool(rules: Sequence[str], tool: str, mcp: McpTool | None) -> bool:
    return takes_tool([rule.partition("(")[0].strip() for rule in rules], tool, mcp)


def takes_tool(rules: Sequence[str], tool: str, mcp: McpTool | None) -> bool:
    if not rules:
        return False
    names = [tool, *claude_names(ToolCall(tool, {}, mcp=mcp))]
    servers = ["__".join(name.split("__")[:2]) for name in names if mcp]
    return any(fnmatchcase(name, rule) for name in (*names, *servers) for rule in rules)


def why_forbidden(file: Definition, call: ToolCall, catalog: Catalog) -> str:
    """Which of the file's rules stands against a call of a tool that it leaves; empty if none does."""
    from hooks_core.rules.allow import AllowRule, Coverage
    from hooks_core.rules.conditions import holds

    event = Event(EventName.PRE_TOOL_USE, tool=call)
    for rule in file.denied_tools:
        if "(" in rule and holds(_deny_rule(rule, file), event, catalog.places):
            return f"the {file.title} disallows {rule}"
    given = file.tools or ()
    if takes_tool(given, call.name, call.mcp) or not gives_tool(given, call.name, call.mcp):
        return ""
    rules = [AllowRule(rule, file.folder) for rule in given]
    if Coverage(rules, catalog.places, catalog.is_protected).covers(call):
        return ""
    return f"the {file.title} may use only {', '.join(given)}"


def _deny_rule(rule: str, file: Definition) -> Hook:
    entry = Entry(EventName.PRE_TOOL_USE.value, None, {"type": "block"})
    origin = Origin(file.path, file.scope, OWN_DIALECT, file.folder)
    return permission_rule(entry, origin, label="", reason="", rule=rule)
