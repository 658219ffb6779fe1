"""Comparing what a project has now with what was reviewed."""

import json
import os
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from hooks_core.domain.hook import Hook
from hooks_core.shell import Command, Word
from hooks_core.sources.declarations import Declaration, fill_variables, server_variables
from hooks_core.sources.hook_files.loader import content_of
from hooks_core.sources.launch.isolation import borrowed_packages, escapes_isolation, imports_from_project
from hooks_core.sources.trust.grants import Granted
from hooks_core.support.documents import object_at
from hooks_core.support.fingerprints import MISSING, Content, content, modified_at
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places

Status = Literal["new", "changed", "unchanged"]
_ACTION_KEYS = ("command", "function", "url", "prompt", "tool", "reason", "message")
_CHECKOUT_NANOSECONDS = 5_000_000_000


@lazy_dataclass(frozen=True)
class Candidate:
    """An entry that needs trust, with the contents of its scripts at one moment."""

    subject: Hook | Declaration
    now: Granted
    contents: dict[str, Content]


@lazy_dataclass(frozen=True)
class TrustComparison:
    candidate: Candidate
    status: Status
    reviewed: Granted | None = None


def stored_name(path: Path, places: Places) -> str:
    start = next((root for root in places.trust_roots if path.is_relative_to(root)), places.base)
    return str(path).removeprefix(str(start).rstrip("/") + "/")


def project_scripts(subject: Hook | Declaration, places: Places) -> list[Path]:
    if isinstance(subject, Hook):
        scripts = subject.launch.scripts if subject.launch else ()
        if subject.launch and imports_from_project(subject, subject.launch, places):
            from hooks_core.sources.trust.imports import loaded_code

            scripts += tuple(loaded_code(subject, places).files)
            scripts += subject.launch.namesakes if escapes_isolation(subject.launch.line) else ()
        elif subject.launch:
            scripts = borrowed_packages(subject.launch.line, subject.launch.folder, places)
    else:
        scripts = subject.scripts or _server_scripts(subject, places)
    return [path for path in scripts if places.in_project(path)]


def _server_scripts(declaration: Declaration, places: Places) -> tuple[Path, ...]:
    from hooks_core.shell.scripts import scripts_of

    command, args = declaration.fields.get("command"), declaration.fields.get("args")
    written = [command, *(args if isinstance(args, list) else [])]
    known = server_variables(places)
    try:
        words = tuple(Word(os.path.expanduser(fill_variables(str(text), known))) for text in written)
    except (KeyError, ValueError):
        return ()  # it cannot start either
    found = scripts_of([Command(words)], declaration.folder, known) if isinstance(command, str) else ()
    line = shlex.join(word.text for word in words)
    if declaration.scope == "project" or escapes_isolation(line):
        return tuple(script.path for script in found if not script.is_on_path)
    own = tuple(script.path for script in found if not (script.is_on_path or script.is_module))
    return own + borrowed_packages(line, declaration.folder, places)


def candidate_of(
    subject: Hook | Declaration, scripts: Iterable[Path], enabled: bool, places: Places
) -> Candidate | None:
    """None if the entry needs no trust."""
    contents = {stored_name(path, places): content(path) for path in scripts}
    if isinstance(subject, Hook):
        kind, entry = "hook", content_of(subject)
        if subject.is_permission_rule:
            return None
    else:
        kind, entry = subject.kind, json.dumps([subject.name, subject.fields], sort_keys=True, default=str)
    if subject.scope == "user" and all(found.digest == MISSING for found in contents.values()):
        return None
    digests = {name: found.digest for name, found in contents.items()}
    return Candidate(
        subject, Granted(kind, stored_name(subject.source, places), entry, digests, enabled), contents
    )


def compare(
    candidates: Sequence[Candidate], granted: Sequence[Granted], places: Places
) -> tuple[list[TrustComparison], list[Granted]]:
    """How each candidate compares, and the reviewed entries that have no successor."""
    by_key: dict[tuple[str, str, str], list[Granted]] = {}
    for item in granted:  # a worktree and its main checkout may each have one
        by_key.setdefault(item.key, []).append(item)
    present = {candidate.now.key for candidate in candidates}
    gone = [item for item in granted if item.key not in present]
    new = [candidate.now for candidate in candidates if candidate.now.key not in by_key]
    predecessors = _predecessors(new, gone)
    comparisons = []
    for candidate in candidates:
        now = candidate.now
        alike = by_key.get(now.key, [])
        same = next((item for item in alike if _still_holds(item, now, places)), None)
        reviewed = same or (alike[0] if alike else predecessors.get(now.key))
        status: Status = "unchanged" if same else "changed" if reviewed else "new"
        comparisons.append(TrustComparison(candidate, status, reviewed))
    paired = {item.key for item in predecessors.values()}
    return comparisons, [item for item in gone if item.key not in paired]


def _still_holds(reviewed: Granted, now: Granted, places: Places) -> bool:
    if not reviewed.partial_since:
        return reviewed == now
    unlisted = [places.base / name for name in now.scripts if name not in reviewed.scripts]
    absent = None if unlisted else MISSING
    is_same = all(now.scripts.get(name, absent) == digest for name, digest in reviewed.scripts.items())
    return is_same and reviewed.enabled == now.enabled and _were_there(unlisted, reviewed, places)


def _were_there(unlisted: list[Path], reviewed: Granted, places: Places) -> bool:
    """Whether the files that version 1 did not list are older than its review."""
    from hooks_core.sources.trust.imports import is_standard_module

    copies = (modified_at(places.matcha_home / "reviewed" / digest) for digest in reviewed.scripts.values())
    granted_at = max(copies, default=0) or reviewed.partial_since
    # Unchanged scripts with a later time were checked out or restored, and their helpers with them.
    written_at = max((modified_at(places.base / name) for name in reviewed.scripts), default=0)
    latest = written_at + _CHECKOUT_NANOSECONDS if written_at > granted_at else granted_at
    return all(modified_at(path) <= (granted_at if is_standard_module(path) else latest) for path in unlisted)


def _predecessors(new: list[Granted], gone: list[Granted]) -> dict[tuple[str, str, str], Granted]:
    """An edited entry is a new one, so find the entry that it was edited from: the likest in its file."""
    pairs: dict[tuple[str, str, str], Granted] = {}
    left = [(item, _traits(item)) for item in gone]
    unpaired = [(item, _traits(item)) for item in new] if gone else []
    for shared in (("name",), ("action", "event"), ("action",), ("event", "matcher"), ("event",)):
        waiting: dict[tuple[str, ...], list[Granted]] = {}
        taken = {item.key for item in pairs.values()}
        for item, traits in left:
            if item.key not in taken and traits.get(shared[0]):
                likeness = (item.kind, item.file, *(traits[name] for name in shared))
                waiting.setdefault(likeness, []).append(item)
        for item, traits in unpaired:
            alike = waiting.get((item.kind, item.file, *(traits.get(name, "") for name in shared)))
            if alike and item.key not in pairs:
                pairs[item.key] = alike.pop(0)
    return pairs


def _traits(item: Granted) -> dict[str, str]:
    if item.kind != "hook":
        return {"name": item.parts[0]}
    event, matcher, handler = item.parts
    fields = object_at(handler)
    action = next(filter(None, map(fields.get, _ACTION_KEYS)), "")
    return {
        "name": str(fields.get("name") or ""),
        "action": str(action),
        "event": event,
        "matcher": str(matcher),
    }
