"""Events, types, keys, timeouts, addresses and headers that are not what their author meant."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from hooks_core.dialects import dialect_named
from hooks_core.domain.hook import OWN_DIALECT, Hook, Origin, State, describe_place
from hooks_core.domain.schema import HANDLERS, keys_of
from hooks_core.domain.tools import BY_CLAUDE_NAME
from hooks_core.handlers.http import HEADER_VARIABLE
from hooks_core.rules import parse_rule
from hooks_core.support.documents import read_bytes, read_document
from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.front_matter import hooks_of_markdown, is_markdown
from hooks_core.support.text import Json, one_line
from hooks_core.workbench.events.vocabulary import closest, event_named, native_name, only_elsewhere

# Keys that a dialect knows besides `Dialect.keys`, whether or not Matcha has a use for them.
_MORE_KEYS = {
    "matcha": "failClosed once",
    "claude": "shell once asyncRewake rewakeMessage rewakeSummary continueOnBlock",
    "codex": "commandWindows command_windows additionalContextLimit prompt",
    "cursor": "failClosed loop_limit",
}
_GROUP_KEYS = ("matcher", "hooks")
_MORE_GROUP_KEYS = {"gemini": ("sequential",)}
_OTHER_TYPES = ("agent", "mcp_tool", "prompt")
_ADDRESS = re.compile(r"\s*https?://[^\s/]", re.IGNORECASE)
_NOTE = re.compile(r"[_$/#].*|x-.*|comments?|notes?|description|name|id|event|statusMessage")


def in_handler(hook: Hook) -> Iterator[str]:
    if hook.is_permission_rule:
        yield from _misspelt_tool(hook)
    elif hook.state is State.UNSUPPORTED:
        yield from _unknown_event_or_type(hook)
    elif isinstance(handler := hook.entry.handler, dict) and hook.type in HANDLERS:
        yield from _unknown_keys(hook, handler)
        yield from _wrong_unit(hook, handler.get("timeout"))


def outside_handlers(origin: Origin) -> Iterator[str]:
    """Misspelt keys at the top of the file and in its groups, with their places."""
    try:
        document = (
            hooks_of_markdown(read_bytes(origin.path))
            if is_markdown(origin.path)
            else read_document(origin.path)
        )
    except (UnreadableFileError, OSError):
        return  # the loader has said so
    stray = [key for key in _unknown(document, ("examples",)) if key in dialect_named(OWN_DIALECT).keys]
    if origin.dialect == OWN_DIALECT and stray:
        yield f'{stray[0]}: It is ignored at the top of the file. Put it in a hook, under "hooks".'
    if not isinstance(events := document.get("hooks"), dict):
        for key in document:
            if key != "hooks" and closest(key, ["hooks"], 0.8):
                yield f'{one_line(key)}: No hook under this key loads. Did you mean "hooks"?'
        return
    for event, groups in events.items():
        for index, group in enumerate(groups if isinstance(groups, list) else ()):
            if isinstance(group, dict) and "hooks" in group:
                place = describe_place(("hooks", event, index))
                yield from (f"{place}: {fault}" for fault in _unknown_group_keys(group, origin.dialect))


def in_request(hook: Hook) -> Iterator[str]:
    if hook.type == "notify" and "://" not in hook.url:
        yield 'The "url" must name a service, such as desktop:// or slack://TOKEN.'
    if hook.type != "http":
        return
    if not _ADDRESS.match(hook.url):
        yield 'The "url" must start with http:// or https:// and name a host.'
    for header, value in hook.headers.items():
        for found in HEADER_VARIABLE.finditer(value):
            if (name := found[1] or found[2]) not in hook.allowed_env_vars:
                yield f'${name} in the header {header} is sent as nothing. Add it to "allowedEnvVars".'


def _misspelt_tool(hook: Hook) -> Iterator[str]:
    """A rule for a tool that Matcha lacks is sound, unless the name is a slip for one that it has."""
    if hook.state is not State.UNSUPPORTED:
        return
    tool = parse_rule(hook.condition).tool
    if tool not in only_elsewhere(hook.dialect) and (close := closest(tool, BY_CLAUDE_NAME, 0.85)):
        yield f"No tool is named {tool}, so the rule never holds. Did you mean {close}?"


def _unknown_event_or_type(hook: Hook) -> Iterator[str]:
    """What its own tool would run is only unsupported; what no tool would run is a problem."""
    dialect = dialect_named(hook.dialect)
    if hook.type == "module":
        return
    if hook.native_event not in dialect.events:
        other = event_named(hook.native_event)
        ours = native_name(hook.dialect, other.triggers[0]) if other and other.triggers else None
        unknown = f"{one_line(hook.native_event)} is not an event in {dialect.title} files."
        yield f"{unknown} Write {ours}." if ours else hook.state_reason
    elif hook.type not in dialect.types and (hook.is_own or hook.type not in _OTHER_TYPES):
        close = closest(hook.type, dialect.types)
        yield hook.state_reason + (f' Did you mean "{close}"?' if close else "")


def _unknown_keys(hook: Hook, handler: Json) -> Iterator[str]:
    dialect = dialect_named(hook.dialect)
    known = {
        "type",
        "matcher",
        *(["env"] if hook.env else []),  # a Claude Code hook carries its file's
        *(dialect.keys & keys_of(hook.type)),
        *_MORE_KEYS.get(hook.dialect, "").split(),
    }
    for key in _unknown(handler, known):
        if close := closest(
            key, known - handler.keys() | ({"hooks"} if len(hook.entry.pointer) == 3 else set())
        ):
            yield f'The key "{one_line(key)}" is ignored. Did you mean "{close}"?'
        elif key in dialect.keys:
            yield f'The key "{key}" is ignored in a hook of type {hook.type}. Remove it.'
        else:
            elsewhere = key in dialect_named(OWN_DIALECT).keys
            fix = "Remove it, or move the hook to one of Matcha's own files." if elsewhere else "Remove it."
            yield f'{dialect.title} files have no key "{one_line(key)}", so it is ignored. {fix}'


def _unknown_group_keys(group: Json, dialect: str) -> Iterator[str]:
    known = (*_GROUP_KEYS, *_MORE_GROUP_KEYS.get(dialect, ()))
    for key in _unknown(group, (*known, "command")):  # the loader reports a stray command
        if close := closest(key, known):
            yield f'The key "{one_line(key)}" is ignored. Did you mean "{close}"?'
        elif key in dialect_named(dialect).keys:
            yield f'"{key}" is ignored beside "hooks". Move it into each hook of the list.'
        else:
            yield f'The key "{one_line(key)}" is ignored. Only "matcher" chooses when a group runs.'


def _unknown(written: Json, known: Collection[str]) -> list[str]:
    """JSON has no comments, so people keep notes under keys of their own."""
    return [key for key in written if key not in known and not _NOTE.fullmatch(key)]


def _wrong_unit(hook: Hook, written: object) -> Iterator[str]:
    value = 0.0
    with suppress(ValueError):
        value = float(str(written))
    dialect = dialect_named(hook.dialect)
    if dialect.timeouts_per_second == 1:
        if value > 7200 or (value >= 1000 and value % 500 == 0):
            yield (
                f"The timeout {value:.0f} is {value / 60:,.0f} minutes: {dialect.title} counts seconds, "
                f"not milliseconds. Did you mean {value / 1000:g}?"
            )
    elif 0 < value <= 120 or (0 < value < 1000 and value % 60 == 0):
        yield (
            f"The timeout {value:g} is only {value / 1000:g} s: {dialect.title} counts milliseconds, "
            f"not seconds. Did you mean {value * 1000:.0f}?"
        )
