"""Patterns that are about one argument of a call: a domain, a skill, an agent, or any by its name."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from hooks_core.domain.events import ToolCall
from hooks_core.domain.tools import SHELL, SKILL, SUBAGENT, TOOLS, WEB_FETCH
from hooks_core.rules.commands import text_fits
from hooks_core.rules.syntax import Rule
from hooks_core.rules.wildcards import wildcard_matches
from hooks_core.support.text import compact_json

_NAMED = re.compile(r"(\w+)\s*:\s*(.*)", re.DOTALL)


def argument_fits(rule: Rule, call: ToolCall) -> bool | None:
    """None if the pattern is about a command or a path."""
    shape, named = TOOLS.get(call.name), _NAMED.fullmatch(rule.pattern)
    if call.name == WEB_FETCH and named and named[1] == "domain":
        return _host_fits(named[2], host_of(call))
    if call.name == SKILL:
        name = str(call.input.get("skill")).strip().removeprefix("/")
        is_of_plugin = rule.pattern.endswith(":*") and wildcard_matches(rule.pattern, name)
        pattern = rule.pattern.removeprefix("/")
        return is_of_plugin or any(
            text_fits(pattern, text) for text in (name, f"{name} {call.input.get('args')}")
        )
    is_prefix = call.name == SHELL and rule.pattern.endswith(":*")  # `timeout:*` is about the program
    if named and not is_prefix and (shape is None or named[1] in shape.optional):
        value = call.input.get(named[1])
        text = value if isinstance(value, str) else compact_json(value)
        return value is not None and wildcard_matches(named[2], text)
    if call.name == SUBAGENT:
        agent = str(call.input.get("subagent_type") or "general-purpose")
        return wildcard_matches(rule.pattern.casefold(), agent.strip().casefold())
    if call.name == WEB_FETCH:
        return wildcard_matches(rule.pattern, str(call.input.get("url")))
    return None if call.name == SHELL or (shape and shape.path_argument) else False


def host_of(call: ToolCall) -> str:
    """The host that a fetch is aimed at; empty if its address names none."""
    url = str(call.input.get("url")).strip()
    with suppress(ValueError):
        return _plain_host(urlsplit(url if "://" in url else f"//{url}").hostname or "")
    return ""


def _plain_host(host: str) -> str:
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    return host.lower().removesuffix(".")


def _host_fits(pattern: str, host: str) -> bool:
    """Only a star at the start stands for several labels, or `example.*` would fit `example.evil.com`."""
    wanted, labels = _plain_host(pattern).split("."), host.split(".")
    if wanted[0] == "*":
        labels = labels[-len(wanted) :]
    return bool(host) and len(wanted) == len(labels) and all(map(wildcard_matches, wanted, labels))
