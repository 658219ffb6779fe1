"""The settings with which Claude Code restricts: deny and ask rules, and limits on http hooks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from hooks_core.dialects.base import restriction
from hooks_core.dialects.common.nested import Report
from hooks_core.dialects.common.settings import read_settings
from hooks_core.domain.events import EventName
from hooks_core.domain.hook import Entry, Hook, Origin, State
from hooks_core.domain.tools import BY_CLAUDE_NAME, HOOK_TOOLS
from hooks_core.support.errors import HookError
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import Json, one_line

PERMISSIONS = "permissions"

_TYPES = {"deny": "block", "ask": "ask"}
_EXCEPTION = lazy_pattern(r"(Read|Edit)\(!(.+)\)")
_EVENT = EventName.PRE_TOOL_USE


def rule_entries(document: Json, report: Report) -> Iterator[Entry]:
    """Each deny and ask rule, as the handler that it amounts to."""
    permissions = document.get(PERMISSIONS) or {}
    if not isinstance(permissions, dict):
        report(PERMISSIONS, 'It must be an object, such as {"deny": ["Read(.env)"]}.')
        return
    for key, kind in _TYPES.items():
        rules = permissions.get(key) or []
        if not isinstance(rules, list):
            report(f"{PERMISSIONS}.{key}", "It must be a list. Put the rule inside [ ].")
            continue
        exceptions = [
            (n, found) for n, rule in enumerate(rules) if (found := _EXCEPTION.fullmatch(str(rule)))
        ]
        for index, rule in enumerate(rules):
            spared = [found[2] for n, found in exceptions if n > index and str(rule).startswith(found[1])]
            handler = {"type": kind, "if": rule} | ({"except": spared} if spared else {})
            yield Entry(_EVENT.value, None, handler, (PERMISSIONS, key, index))


def rule_hook(entry: Entry, origin: Origin) -> Hook:
    from hooks_core.rules import parse_rule

    hook = restriction(entry, origin, f"Claude Code's {PERMISSIONS}.{entry.pointer[1]}")
    if hook.state is State.INVALID:
        return hook
    tool = parse_rule(hook.condition).tool
    if tool.startswith("mcp_") or any(fnmatchcase(name, tool) for name in (*BY_CLAUDE_NAME, *HOOK_TOOLS)):
        return hook
    return replace(hook, state=State.UNSUPPORTED, state_reason=f"Matcha has no {one_line(tool)} tool.")


def limit_request(hook: Hook, settings_files: Iterable[Path]) -> Hook:
    """`hook` within `allowedHttpHookUrls` and `httpHookAllowedEnvVars`, which add up over the files."""
    from hooks_core.rules.wildcards import wildcard_matches

    documents = [read_settings(path) for path in settings_files]
    urls, names = (_listed(documents, key) for key in ("allowedHttpHookUrls", "httpHookAllowedEnvVars"))
    if urls is not None and not any(wildcard_matches(pattern, hook.url) for pattern in urls):
        raise HookError("the address is not in Claude Code's allowedHttpHookUrls")
    return replace(
        hook, allowed_env_vars=[name for name in hook.allowed_env_vars if names is None or name in names]
    )


def _listed(documents: list[Json], key: str) -> list[str] | None:
    lists = [document[key] for document in documents if isinstance(document.get(key), list)]
    return [str(item) for items in lists for item in items] if lists else None
