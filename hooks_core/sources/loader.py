"""Loading one hook file: good entries become hooks, and a bad one is skipped alone."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from hooks_core.dialects import dialect_named
from hooks_core.dialects.base import Switch
from hooks_core.domain.hook import Entry, Hook, Origin, Problem, State
from hooks_core.sources.launch_plan import plan_launch
from hooks_core.sources.settings import HookSettings
from hooks_core.support.documents import parse_document
from hooks_core.support.places import Places
from hooks_core.support.text import encodable

_REPEATED = "This key appears twice in one object, and only the last counts. Join them."


@dataclass(frozen=True, slots=True)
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

    document = parse_document(data, origin.path.suffix, on_repeat=lambda key: report(key, _REPEATED))
    hooks = build_hooks(dialect.entries(document, report), origin, places, settings)
    has_gaps = bool(problems)
    for hook in hooks:
        if hook.state is State.INVALID:
            report(hook.entry.place, hook.state_reason)
    return LoadedFile(origin, hooks, problems, dialect.switch(document), has_gaps)


def build_hooks(
    entries: Iterable[Entry], origin: Origin, places: Places, settings: HookSettings
) -> list[Hook]:
    dialect = dialect_named(origin.dialect)
    copies: Counter[str] = Counter()
    hooks = []
    for entry in entries:
        hook = dialect.build(entry, origin, settings.default_timeout)
        content = content_of(hook)
        copies[content] += 1
        digest = hashlib.sha256(f"{origin.path}\n{content}\n{copies[content]}".encode(errors="replace"))
        launch = plan_launch(hook, places) if hook.type == "command" and hook.state is State.ACTIVE else None
        hooks.append(replace(hook, id=digest.hexdigest()[:12], launch=launch))
    return hooks


def content_of(hook: Hook) -> str:
    """What makes the entry this entry: not its position, its layout or its on/off default."""
    handler = hook.entry.handler
    if isinstance(handler, dict):
        handler = {"type": "command"} | {k: v for k, v in handler.items() if k not in ("enabled", "matcher")}
    return json.dumps([hook.native_event, hook.entry.matcher or None, handler], sort_keys=True, default=str)
