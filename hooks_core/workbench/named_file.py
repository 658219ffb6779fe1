"""Loading one hook file that a person names, wherever it is."""

import os
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects import DIALECT_NAMES, dialect_named
from hooks_core.domain.hook import OWN_DIALECT, Origin
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.plugins.named import plugin_origin_of, plugin_origins
from hooks_core.support.errors import HookError
from hooks_core.support.front_matter import is_markdown
from hooks_core.support.places import Places, path_from
from hooks_core.support.text import one_line
from hooks_core.system import HookSystem


def typed_path(places: Places, path: Path | str) -> Path:
    absolute = path_from(places.launch, path)
    if not os.path.exists(absolute):
        raise HookError(f"There is no file or folder at {absolute}.")
    return absolute


def open_file(places: Places, file: Path | str, dialect: str | None = None) -> HookSystem:
    """A system with only that file's hooks, as if trusted. Its runs are not logged."""
    if dialect is not None and dialect not in DIALECT_NAMES:
        raise HookError(f"There is no dialect named {one_line(dialect)}. Use {', '.join(DIALECT_NAMES)}.")
    path = typed_path(places, file)
    if path.is_dir():
        return HookSystem(places, only=plugin_origins(path, dialect, places), log=False)
    origin = _origin(places, path, dialect)
    return HookSystem(places, only=[replace(origin, dialect=dialect or origin.dialect, owner="")], log=False)


def _origin(places: Places, path: Path, dialect: str | None) -> Origin:
    """What the file's place says: as it loads here, else as it would in the project that holds it."""
    for origin in Catalog(places).origins:
        is_there = os.path.realpath(origin.path) == os.path.realpath(path)
        if is_there and (not origin.plugin or dialect in (None, origin.dialect)):
            return origin
    if is_markdown(path):
        return Origin(path, "project", OWN_DIALECT if ".matcha" in path.parts else "claude", places.root)
    folder = path.parent.parent
    for name in DIALECT_NAMES:
        if path.parent in (file.parent for file in dialect_named(name).project_files(folder)):
            return Origin(path, "project", name, folder)
    if path.parent.parts[-2:] == (".matcha", "hooks"):
        return Origin(path, "project", OWN_DIALECT, folder.parent)
    if in_plugin := plugin_origin_of(path, dialect, places):
        return in_plugin
    return Origin(
        path, "project", "codex" if path.suffix in (".toml", ".rules") else OWN_DIALECT, places.root
    )
