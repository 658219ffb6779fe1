"""Comparing what a project has now with what was reviewed."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hooks_core.domain.hook import Hook
from hooks_core.shell import Command, Word
from hooks_core.shell.scripts import scripts_of
from hooks_core.sources.declarations import Declaration, fill_variables, server_variables
from hooks_core.sources.loader import content_of
from hooks_core.sources.trust.grants import Granted
from hooks_core.support.fingerprints import MISSING, Content, content
from hooks_core.support.places import Places

Status = Literal["new", "changed", "unchanged"]


@dataclass(frozen=True, slots=True)
class Candidate:
    """An entry that needs trust, with the contents of its scripts at one moment."""

    subject: Hook | Declaration
    now: Granted
    contents: dict[str, Content]


@dataclass(frozen=True, slots=True)
class TrustComparison:
    candidate: Candidate
    status: Status
    reviewed: Granted | None = None


def stored_name(path: Path, places: Places) -> str:
    return str(path).removeprefix(str(places.root).rstrip("/") + "/")


def project_scripts(subject: Hook | Declaration, places: Places) -> list[Path]:
    if isinstance(subject, Hook):
        scripts = subject.launch.scripts if subject.launch else ()
    else:
        scripts = subject.scripts or _server_scripts(subject, places)
    return [path for path in scripts if places.in_project(path)]


def _server_scripts(declaration: Declaration, places: Places) -> tuple[Path, ...]:
    command, args = declaration.fields.get("command"), declaration.fields.get("args")
    written = [command, *(args if isinstance(args, list) else [])]
    known = server_variables(places)
    try:
        words = tuple(Word(os.path.expanduser(fill_variables(str(text), known))) for text in written)
    except (KeyError, ValueError):
        return ()  # it cannot start either
    found = scripts_of([Command(words)], declaration.folder, known) if isinstance(command, str) else ()
    return tuple(script.path for script in found if not script.is_on_path)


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
    candidates: Sequence[Candidate], granted: Sequence[Granted]
) -> tuple[list[TrustComparison], list[Granted]]:
    """How each candidate compares, and the reviewed entries that have no successor."""
    by_key = {item.key: item for item in granted}
    present = {candidate.now.key for candidate in candidates}
    gone = [item for item in granted if item.key not in present]
    new = [candidate.now for candidate in candidates if candidate.now.key not in by_key]
    predecessors = _predecessors(new, gone)
    comparisons = []
    for candidate in candidates:
        now = candidate.now
        reviewed = by_key.get(now.key) or predecessors.get(now.key)
        status: Status = "new" if reviewed is None else "unchanged" if reviewed == now else "changed"
        comparisons.append(TrustComparison(candidate, status, reviewed))
    paired = {item.key for item in predecessors.values()}
    return comparisons, [item for item in gone if item.key not in paired]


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
                waiting.setdefault((item.kind, item.file, *(traits[name] for name in shared)), []).append(
                    item
                )
        for item, traits in unpaired:
            alike = waiting.get((item.kind, item.file, *(traits.get(name, "") for name in shared)))
            if alike and item.key not in pairs:
                pairs[item.key] = alike.pop(0)
    return pairs


def _traits(item: Granted) -> dict[str, str]:
    parts = json.loads(item.entry)
    if item.kind != "hook":
        return {"name": parts[0]}
    handler = parts[2] if isinstance(parts[2], dict) else {}
    action = (
        handler.get("command") or handler.get("url") or handler.get("prompt") or handler.get("reason") or ""
    )
    return {
        "name": str(handler.get("name") or ""),
        "action": str(action),
        "event": parts[0],
        "matcher": str(parts[1]),
    }
