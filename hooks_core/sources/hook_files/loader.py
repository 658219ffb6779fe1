"""Loading one hook file: good entries become hooks, and a bad one is skipped alone."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import field, replace
from functools import reduce
from operator import getitem
from typing import Any

from hooks_core.dialects import dialect_named
from hooks_core.dialects.base import Switch
from hooks_core.dialects.common.connection import is_connection
from hooks_core.domain.events import EventName
from hooks_core.domain.hook import Entry, Hook, Origin, Problem, State
from hooks_core.sources.settings import HookSettings
from hooks_core.support.front_matter import hooks_of_markdown, is_markdown
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json, encodable

_CONNECTION = "It is how that agent calls Matcha's hooks, so Matcha itself does not run it."
_REPEATED = "This key appears twice in one object, and only the last counts. Join them."


@lazy_dataclass(frozen=True)
class LoadedFile:
    origin: Origin
    hooks: list[Hook] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    switch: Switch = field(default_factory=Switch)
    has_gaps: bool = False
    """Part of it could not be walked, so hooks that it holds may be missing from `hooks`."""
    is_broken: bool = False
    """It does not parse, so `hooks` are its last good ones."""


def load_file(origin: Origin, data: bytes, places: Places, settings: HookSettings) -> LoadedFile:
    """Raises UnreadableFileError if the file as a whole does not parse."""
    dialect = dialect_named(origin.dialect)
    problems: list[Problem] = []

    def report(place: str, message: str) -> None:
        problems.append(Problem(origin.path, encodable(f"{place}: {message}" if place else message)))

    if is_markdown(origin.path):
        document = hooks_of_markdown(data)
    else:
        document = dialect.parse(data, origin, lambda key: report(key, _REPEATED))
    if origin.within:
        document = _inline_hooks(document, origin.within)
    hooks = build_hooks(dialect.entries(document, report), origin, places, settings)
    if origin.only_rules:
        return LoadedFile(origin, [hook for hook in hooks if hook.is_permission_rule])
    has_gaps = bool(problems)
    for hook in hooks:
        if hook.state is State.INVALID:
            report(hook.entry.place, hook.state_reason)
    return LoadedFile(origin, hooks, problems, dialect.switch(document), has_gaps)


def _inline_hooks(manifest: Any, within: tuple[str | int, ...]) -> Json:
    """What a manifest holds inline, as a hook file would: one object or a list, with `hooks` or without."""
    try:
        written = reduce(getitem, within, manifest)
    except (LookupError, TypeError):
        return {}  # it has changed since it was found, and will be read again
    events: Json = {}
    for item in written if isinstance(written, list) else [written]:
        inner = item.get("hooks", item) if isinstance(item, dict) else {}
        if not isinstance(inner, dict):
            return {"hooks": inner}
        for event, groups in inner.items():
            earlier = events.get(event)
            events[event] = (
                earlier + groups if isinstance(earlier, list) and isinstance(groups, list) else groups
            )
    return {"hooks": events}


def build_hooks(
    entries: Iterable[Entry], origin: Origin, places: Places, settings: HookSettings
) -> list[Hook]:
    from hooks_core.sources.launch.plan import plan_launch

    dialect = dialect_named(origin.dialect)
    copies: Counter[str] = Counter()
    # One marketplace file may hold the hooks of several plugins.
    file = f"{origin.path}{origin.plugin_key if origin.within else ''}"
    hooks = []
    for entry in entries:
        hook = dialect.build(entry, origin, settings.default_timeout)
        if is_connection(entry.handler):
            hook = replace(hook, is_connection=True, state=State.DISABLED, state_reason=_CONNECTION)
        content = content_of(hook)
        copies[content] += 1
        digest = hashlib.sha256(f"{file}\n{content}\n{copies[content]}".encode(errors="replace"))
        launch = (
            plan_launch(hook, places)
            if hook.type in ("command", "python") and hook.state is State.ACTIVE
            else None
        )
        if origin.owner.startswith("agent ") and hook.triggers == (EventName.STOP,):
            hook = replace(hook, triggers=(EventName.STOP, EventName.SUBAGENT_STOP))  # wherever it stops
        hooks.append(replace(hook, id=digest.hexdigest()[:12], launch=launch))
    return hooks


def content_of(hook: Hook) -> str:
    """What makes the entry this entry: not its position, its layout or its on/off default."""
    handler = hook.entry.handler
    if isinstance(handler, dict):
        handler = {"type": "command"} | {k: v for k, v in handler.items() if k not in ("enabled", "matcher")}
    return json.dumps([hook.native_event, hook.entry.matcher or None, handler], sort_keys=True, default=str)
