"""A set of changes as a person reads it."""

import stat
from collections.abc import Iterable

from hooks_core.domain.questions import Section
from hooks_core.support.masking import redact
from hooks_core.support.places import Places
from hooks_core.support.text import listed, unified_diff
from matcha_tui.agent.chat.checkpoints.reverting import FileContent, Rewrite

NOT_COVERED = (
    "Checkpoints do not cover git's own data, what git ignores, files over 10 MB, "
    "or what a command did outside the project or after its turn."
)
_GROUPS = {"Deleted": "Deletes", "File": "Changes", "New file": "Adds"}
_DIFFED_FILES = 100
_DIFF_LINES = 1_000


def files_of(rewrites: Iterable[Rewrite]) -> list[Rewrite]:
    """Folders come and go with their files, and need no word."""
    return [
        each for each in rewrites if any(c.mode and not stat.S_ISDIR(c.mode) for c in (each.old, each.new))
    ]


def with_reasons(reasons: dict[str, str], places: Places) -> str:
    return listed(f"{places.short(path)}{'/' * path.endswith('/')} ({why})" for path, why in reasons.items())


def diff_sections(rewrites: list[Rewrite], places: Places) -> list[Section]:
    sections, files = [], files_of(rewrites)
    if len(files) > 2:  # the first one's diff may fill the screen
        for label, verb in _GROUPS.items():
            if names := [places.short(each.path) for each in files if _label(each) == label]:
                sections.append(Section(verb, listed(names)))
    for each in files[:_DIFFED_FILES]:
        name, label = places.short(each.path), _label(each)
        modes = [f"{stat.S_IMODE(content.mode):o}" for content in (each.old, each.new)]
        note = f" (mode {modes[0]} → {modes[1]})" if label == "File" and modes[0] != modes[1] else ""
        is_binary = b"\0" in each.old.data + each.new.data
        sections.append(Section(label, name + note + " (binary)" * is_binary))
        lines = [] if is_binary else unified_diff(_text(each.old), _text(each.new)).split("\n")
        if any(lines):
            sections.append(Section("", redact("\n".join(lines[:_DIFF_LINES])), "diff", name))
        if len(lines) > _DIFF_LINES:
            sections.append(Section("", f"… and {len(lines) - _DIFF_LINES:,} more lines"))
    if more := files[_DIFFED_FILES:]:
        sections.append(Section("Also", listed(places.short(each.path) for each in more)))
    return sections


def _label(rewrite: Rewrite) -> str:
    return "New file" if not rewrite.old.mode else "File" if rewrite.new.mode else "Deleted"


def _text(content: FileContent) -> str:
    return "link to " * stat.S_ISLNK(content.mode) + content.data.decode("utf-8-sig", errors="replace")
