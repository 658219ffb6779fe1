"""Loading one hook file that a person names, wherever it is."""

import os
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects import DIALECT_NAMES, dialect_named
from hooks_core.domain.hook import OWN_DIALECT, Origin
from hooks_core.sources.discovery import PLUGIN_DIALECT, PLUGIN_FILE, discover
from hooks_core.sources.preferences import Preferences
from hooks_core.support.errors import HookError
from hooks_core.support.places import Places
from hooks_core.support.text import one_line
from hooks_core.system import HookSystem


def typed_path(places: Places, path: Path | str) -> Path:
    absolute = Path(os.path.normpath(places.launch / os.path.expanduser(path)))
    if not os.path.exists(absolute):
        raise HookError(f"There is no file or folder at {absolute}.")
    return absolute


def open_file(places: Places, file: Path | str, dialect: str | None = None) -> HookSystem:
    """A system with only that file's hooks, as if trusted. Its runs are not logged."""
    if dialect is not None and dialect not in DIALECT_NAMES:
        raise HookError(f"There is no dialect named {one_line(dialect)}. Use {', '.join(DIALECT_NAMES)}.")
    path = typed_path(places, file)
    if os.path.isfile(path / PLUGIN_FILE):
        path /= PLUGIN_FILE
    if path.is_dir():
        raise HookError(f"{path} is a folder. Name a hook file, or a plugin's folder.")
    origin = _origin(places, path)
    if dialect not in (None, origin.dialect):
        origin = replace(origin, dialect=dialect, plugin=None)
    return HookSystem(places, only=origin, log=False)


def _origin(places: Places, path: Path) -> Origin:
    """What the file's place says: as it loads here, else as it would in the project that holds it."""
    for origin in discover(places, Preferences()).origins:
        if os.path.realpath(origin.path) == os.path.realpath(path):
            return origin
    folder = path.parent.parent
    for name in DIALECT_NAMES:
        if path.parent in (file.parent for file in dialect_named(name).project_files(folder)):
            return Origin(path, "project", name, folder)
    if path.parent.parts[-2:] == (".matcha", "hooks"):
        return Origin(path, "project", OWN_DIALECT, folder.parent)
    if path == folder / PLUGIN_FILE:
        return Origin(path, "user", PLUGIN_DIALECT, places.root, plugin=folder)
    return Origin(path, "project", "codex" if path.suffix == ".toml" else OWN_DIALECT, places.root)
