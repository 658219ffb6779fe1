"""Reviewing, granting and revoking trust in a project."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from hooks_core.domain.bus import Bus
from hooks_core.domain.facts import TrustChanged
from hooks_core.domain.hook import Hook, State
from hooks_core.domain.questions import Section
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.declarations import KIND_TITLES
from hooks_core.sources.plugins.parts import parts_of
from hooks_core.sources.trust.compare import Status, TrustComparison
from hooks_core.sources.trust.grants import Grant, Granted, changing_grants
from hooks_core.support.atomic import replace_file
from hooks_core.support.errors import HookError
from hooks_core.support.fingerprints import MISSING, Content, content
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import one_line, unified_diff

CAVEAT = (
    "Trust covers these entries and the files shown, but not other programs or project code that they run."
)


@lazy_dataclass(frozen=True)
class ReviewItem:
    kind: str
    """`hook`, or a declaration's kind."""
    title: str
    file: Path
    status: Status
    sections: tuple[Section, ...]
    """The entry and its scripts; for a changed item, their diffs."""
    comparison: TrustComparison


@lazy_dataclass(frozen=True)
class Review:
    """What a project had at one moment. Granting it grants this, whatever the files say by then."""

    root: Path
    items: tuple[ReviewItem, ...]
    removed: tuple[Granted, ...] = ()
    """Entries that were trusted and are gone."""
    always: Path | None = None
    """The folder, this one or one above, that is already trusted whatever changes."""
    problem: str = ""
    """Why the trust file cannot be used."""
    caveat: str = CAVEAT

    @property
    def removed_titles(self) -> list[str]:
        return [_title_of_stored(item) for item in self.removed]

    def item_of(self, hook: Hook) -> ReviewItem | None:
        for item in self.items:
            if isinstance(subject := item.comparison.candidate.subject, Hook) and subject.id == hook.id:
                return item
        return None


class Trust:
    def __init__(self, catalog: Catalog, bus: Bus) -> None:
        self._catalog, self._bus, self._places = catalog, bus, catalog.places
        self._copies = catalog.places.matcha_home / "reviewed"

    def review(self) -> Review:
        catalog, places = self._catalog, self._places
        catalog.reload()
        removed = [item for item in catalog.resolution.removed if self._is_gone(item)]
        problem = next((found.message for found in catalog.problems if found.file == places.trust_file), "")
        return Review(
            places.base,
            tuple(self._item(comparison) for comparison in catalog.resolution.comparisons),
            tuple(removed),
            catalog.trusted_always,
            f"{places.short(places.trust_file)}: {problem}" if problem else "",
        )

    def grant(self, review: Review, *, always: bool = False) -> None:
        if always and self._places.home.is_relative_to(review.root):
            raise HookError(
                f"{review.root} is or holds your home folder, so it cannot be trusted always. "
                "Trust each project from its own folder."
            )
        comparisons = [item.comparison for item in review.items]
        outdated = {item.key for item in review.removed} | {s.reviewed.key for s in comparisons if s.reviewed}
        with changing_grants(self._places) as grants:
            for comparison in comparisons:
                self._keep_copies(comparison)
            old = grants.get(review.root, Grant())
            items = {item.key: item for item in old.items if item.key not in outdated}
            items |= {comparison.candidate.now.key: comparison.candidate.now for comparison in comparisons}
            grants[review.root] = Grant(always or old.always, list(items.values()))
        self._announce(trusted=True)

    def revoke(self) -> list[Path]:
        """Withdraw every grant that reaches this project; returns their folders."""
        roots = self._places.trust_roots
        with changing_grants(self._places) as grants:
            revoked = [
                up
                for up, grant in grants.items()
                if up in roots or (grant.always and any(up in root.parents for root in roots))
            ]
            for folder in revoked:
                del grants[folder]
        self._announce(trusted=False)
        return revoked

    def _is_gone(self, item: Granted) -> bool:
        """A grant also holds other subfolders' entries, and those of a broken file may come back."""
        path, catalog = self._places.base / item.file, self._catalog
        if self._places.main:  # what a worktree lacks may well be in the main checkout
            return False
        return not os.path.lexists(path) or (
            path in (*catalog.watched, *catalog.definitions.scan.stamps)
            and path not in catalog.resolution.broken
        )

    def _announce(self, *, trusted: bool) -> None:
        self._catalog.reload()
        self._bus.publish(TrustChanged(trusted))

    def _keep_copies(self, comparison: TrustComparison) -> None:
        """Copies of the reviewed scripts, for the next review's diff."""
        for found in comparison.candidate.contents.values():
            if found.data is not None and not (self._copies / found.digest).exists():
                replace_file(self._copies / found.digest, found.data)

    def _item(self, comparison: TrustComparison) -> ReviewItem:
        subject = comparison.candidate.subject
        if isinstance(subject, Hook):
            title = " ".join(filter(None, (subject.event, subject.matcher, "·", one_line(subject.summary))))
        else:
            title = subject.title
        # What changed comes first, so that a small screen shows it.
        sections = tuple(sorted(self._sections(comparison), key=lambda section: section.style != "diff"))
        return ReviewItem(
            comparison.candidate.now.kind, title, subject.source, comparison.status, sections, comparison
        )

    def _sections(self, comparison: TrustComparison) -> Iterator[Section]:
        now, old, subject = comparison.candidate.now, comparison.reviewed, comparison.candidate.subject
        if old and (diff := unified_diff(_entry_text(old), _entry_text(now), context=1000)):
            yield Section("Entry", diff, "diff", "entry.json")
        else:
            yield Section("Entry", _entry_text(now), "json")
        if now.kind == "plugin" and not isinstance(subject, Hook):
            yield from self._plugin_sections(subject.plugin_key, subject.fields["enabled"])
        if subject.state in (State.INVALID, State.UNSUPPORTED):
            yield Section("", f"It cannot run: {subject.state_reason}", "warning")
        for name, found in comparison.candidate.contents.items():
            yield self._script_section(name, found, old.scripts.get(name) if old else None)

    def _plugin_sections(self, key: str, is_on: bool) -> Iterator[Section]:
        plugin = next(plugin for plugin in self._catalog.plugins if plugin.key == key)
        yield Section(
            "",
            f"This switches {'on' if is_on else 'off'} all of {self._places.short(plugin.root)}.",
            "warning",
        )
        yield from (Section(label, "\n".join(lines)) for label, lines in parts_of(plugin, self._catalog))

    def _script_section(self, name: str, found: Content, reviewed: str | None) -> Section:
        if found.digest == MISSING:
            return Section(name, "This file does not exist. If it appears, it needs review.", "warning")
        if (text := _text_of(found)) is None:
            return Section(name, f"A binary or large file, SHA-256 {found.digest}.", "warning")
        if reviewed not in (None, found.digest):
            old = _text_of(content(self._copies / str(reviewed)))
            if old is not None and (diff := unified_diff(old, text)):
                return Section(name, diff, "diff", name)
        return Section(name, text, "shell")


def _text_of(found: Content) -> str | None:
    # A shell runs a script with a NUL further down, so only one in the first line means binary.
    if found.data is None or b"\0" in found.data.partition(b"\n")[0]:
        return None
    return found.data.decode(errors="backslashreplace")


def _entry_text(item: Granted) -> str:
    parts = item.parts
    if item.kind == "hook":
        event, matcher, handler = parts
        shown = {"event": event} | ({} if matcher is None else {"matcher": matcher}) | {"hook": handler}
    elif item.kind == "allow":
        shown = {"runs with no card": parts[0]}
    else:
        shown = {parts[0]: parts[1]}
    return json.dumps(shown | ({} if item.enabled else {"enabled": False}), indent=2, ensure_ascii=False)


def _title_of_stored(item: Granted) -> str:
    name, kind = item.parts[0], KIND_TITLES.get(item.kind, item.kind)
    return f"{name} hook in {item.file}" if item.kind == "hook" else f"{kind} {name} in {item.file}"
