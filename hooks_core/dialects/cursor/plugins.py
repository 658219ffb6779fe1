"""Cursor's plugins, which load from an added folder."""

from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.common.plugins import PluginFormat
from hooks_core.support.places import Places


class CursorPlugins(PluginFormat):
    manifests = (".cursor-plugin/plugin.json",)
    usual: ClassVar[dict[str, tuple[str, ...]]] = {
        "commands": ("commands",),
        "skills": ("skills",),
        "agents": ("agents",),
        "rules": ("rules",),
        "hooks": ("hooks/hooks.json",),
        "mcpServers": ("mcp.json", ".mcp.json"),
    }
    instructions_key = "rules"

    def variables(self, root: Path, data: Path, places: Places) -> dict[str, str]:
        own = {"CURSOR_PLUGIN_ROOT": str(root), "workspaceFolder": str(places.root)}
        return super().variables(root, data, places) | own


PLUGINS = CursorPlugins()
