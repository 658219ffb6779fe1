"""The paths that a file tool may change only after a card."""

import os
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from hooks_core.dialects import DIALECT_NAMES, dialect_named
from hooks_core.sources.extensions.folders import DEFINITION_FOLDERS
from hooks_core.sources.foreign_servers import claude_state_file
from hooks_core.support.git.folders import git_controls, git_folders
from hooks_core.support.places import Places, is_within, real_paths

_NAMES = frozenset({".matcha", ".git", ".mcp.json"})


def protected_paths(places: Places, in_use: Iterable[Path]) -> list[Path]:
    """This project's and this user's. A folder stands for all that is in it; links are not followed."""
    found = [places.matcha_home, claude_state_file(places)]
    found += [path for root in (places.root, *places.added) for path in git_controls(root, places.home)]
    found += [dialect_named(name).user_folder(places) / "plugins" for name in ("claude", "codex")]
    for dialect in map(dialect_named, DIALECT_NAMES):
        found += dialect.user_files(places)
        found += [path for folder in places.project_folders for path in dialect.project_files(folder)]
    found += [folder / name for folder in places.project_folders for name in (".matcha", ".mcp.json")]
    return list(dict.fromkeys(map(_normal, (*found, *in_use))))


def is_protected(path: Path, places: Places, protected: Sequence[Path], *, below: bool) -> bool:
    """Whether `path` is, by name or through links, a place for hooks anywhere, or in one of `protected`."""
    spellings = {_folded(os.path.normpath(places.launch / path)), _folded(os.path.realpath(path))}
    if any(_is_place_for_hooks(spelling, places) for spelling in spellings):
        return True
    if below and any(is_within(found, path) and os.path.lexists(found) for found in protected):
        return True
    guarded = {found.casefold() for found in real_paths((*git_folders(places.root), *protected))}
    return any(str(up) in guarded for spelling in spellings for up in (spelling, *spelling.parents))


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path)) if ".." in path.parts else path


def _is_place_for_hooks(path: Path, places: Places) -> bool:
    root = _folded(str(places.root))
    if not _NAMES.isdisjoint((path.relative_to(root) if path.is_relative_to(root) else path).parts):
        return True
    # In any folder, since a later launch may start there.
    if any(pair in DEFINITION_FOLDERS for pair in pairwise(path.parts)):
        return True
    return any(path in dialect_named(name).project_files(path.parent.parent) for name in DIALECT_NAMES)


def _folded(path: str) -> Path:
    """macOS takes `.GIT` for `.git`."""
    return Path(path.casefold())
