"""Telling a plugin's folder, and its tool, from what is in it."""

import hashlib
import os
from pathlib import Path

from hooks_core.dialects import FOREIGN_DIALECTS, plugin_format
from hooks_core.dialects.common.plugins import Install, PluginSwitch
from hooks_core.support.places import Places

USUAL_HOOKS = "hooks/hooks.json"
_USUAL_PARTS = ("skills", "commands", "agents", ".mcp.json")


def marked_dialects(folder: Path) -> list[str]:
    """The tools whose manifest the folder has."""
    return [name for name in FOREIGN_DIALECTS if os.path.isfile(folder / plugin_format(name).manifests[0])]


def plugin_dialect(folder: Path) -> str | None:
    """None if the folder is no plugin. Only Claude Code's may do without a manifest."""
    if marked := marked_dialects(folder):
        return marked[0]
    has_parts = any(os.path.exists(folder / part) for part in _USUAL_PARTS)
    is_plugin = os.path.isfile(folder / USUAL_HOOKS) or (has_parts and not any(folder.glob("[!.]*.json")))
    return FOREIGN_DIALECTS[0] if is_plugin else None


def folder_install(root: Path, places: Places, added: Path | None = None) -> Install:
    digest = hashlib.sha256(os.fsencode(root)).hexdigest()[:12]
    data = places.matcha_home / "plugins" / f"{root.name}-{digest}"
    return Install(id=str(root), root=root, data=data, switches=[PluginSwitch(True, root)], added=added)
