"""The hook files of a plugin that a person names, which need not be installed or added."""

import os
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects import FOREIGN_DIALECTS, plugin_format
from hooks_core.dialects.common.plugins import PluginReader
from hooks_core.domain.hook import Origin
from hooks_core.domain.plugin import Plugin
from hooks_core.sources.plugins.added import USUAL_HOOKS, folder_install, marked_dialects, plugin_dialect
from hooks_core.sources.plugins.folder import PluginFolder
from hooks_core.support.errors import HookError
from hooks_core.support.places import Places

_LEVELS_UP = 4


def plugin_origins(folder: Path, dialect: str | None, places: Places) -> list[Origin]:
    if not (found := plugin_dialect(folder)):
        raise HookError(f"{folder} is a folder. Name a hook file, or a plugin's folder.")
    reader = PluginReader()
    plugin = _read(folder, dialect if dialect in FOREIGN_DIALECTS else found, places, reader)
    if not (plugin.runs and plugin.hook_files):
        faults = "".join(f" {problem.message}" for problem in reader.problems)
        raise HookError(plugin.state_reason or f"The plugin {plugin.name} has no hooks.{faults}")
    return [replace(origin, dialect=dialect or origin.dialect) for origin in plugin.hook_files]


def plugin_origin_of(path: Path, dialect: str | None, places: Places) -> Origin | None:
    """The file as a part of the nearest plugin above it, read as the manifest that names it says."""
    for root in path.parents[:_LEVELS_UP]:
        if marked := marked_dialects(root):
            names = (
                [dialect]
                if dialect in FOREIGN_DIALECTS
                else sorted(marked, key=lambda name: name not in str(path.relative_to(root)))
            )
            plugins = [_read(root, name, places, PluginReader()) for name in names]
            named = (origin for plugin in plugins for origin in plugin.hook_files if origin.path == path)
            if origin := next(named, None):
                return origin
            if path.name == "hooks.json" or "hooks" in path.relative_to(root).parts:
                return _unnamed(path, root, names[0], places)
    root = path.parent.parent
    if path == root / USUAL_HOOKS:
        return _unnamed(path, root, dialect if dialect in FOREIGN_DIALECTS else FOREIGN_DIALECTS[0], places)
    return None


def _unnamed(path: Path, root: Path, dialect: str, places: Places) -> Origin:
    variables = plugin_format(dialect).variables(root, folder_install(root, places).data, places)
    return Origin(path, "user", dialect, places.root, plugin=root, variables=tuple(variables.items()))


def _read(root: Path, dialect: str, places: Places, reader: PluginReader) -> Plugin:
    outline = Plugin(
        id=os.fspath(root), name=root.name, root=root, dialect=dialect, scope="user", source=root
    )
    return PluginFolder(folder_install(root, places), outline, places, reader).read()
