"""Codex's plugins: switched on in `config.toml`, and run from its cache."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.codex.files import DIALECT, config_files
from hooks_core.dialects.common.plugins import Install, PluginFormat, PluginReader, PluginSwitch, split_id
from hooks_core.support.documents import object_at
from hooks_core.support.places import Places
from hooks_core.support.text import one_line


class CodexPlugins(PluginFormat):
    manifests = (
        ".codex-plugin/plugin.json",
        ".claude-plugin/plugin.json",
        ".cursor-plugin/plugin.json",
        "plugin.json",
    )
    usual: ClassVar[dict[str, tuple[str, ...]]] = {
        "commands": ("commands",),
        "skills": ("skills",),
        "agents": ("agents",),
        "hooks": ("hooks/hooks.json",),
        "mcpServers": (".mcp.json", "mcp.json"),
    }
    left_out: ClassVar[dict[str, tuple[str, str]]] = {
        "apps": (".app.json", "Its apps need a ChatGPT account."),
    }

    def installed(self, places: Places, reader: PluginReader) -> Iterator[Install]:
        switches: dict[str, list[PluginSwitch]] = {}
        for path, scope, _ in config_files(places):
            config = reader.document(path, quietly=True)
            all_off = scope == "user" and object_at(config, "features").get("plugins") is False
            for plugin_id, fields in object_at(config, "plugins").items():
                on = not all_off and object_at(fields).get("enabled", True) is not False
                switches.setdefault(plugin_id, []).append(PluginSwitch(on, path, scope))
        store = DIALECT.user_folder(places) / "plugins"
        for plugin_id, said in switches.items():
            if not (halves := split_id(plugin_id)):
                wrong = f"plugins: {one_line(plugin_id, 80)} is not of the form name@marketplace."
                reader.report(said[0].source, wrong)
                continue
            name, marketplace = halves
            versions = store / "cache" / marketplace / name
            root = max(filter(Path.is_dir, reader.children(versions)), key=_newness, default=None)
            yield Install(
                id=plugin_id,
                root=root or versions,
                data=store / "data" / f"{name}-{marketplace}",
                switches=said,
                fault="" if root else f"It is not installed. Run `codex plugin add {plugin_id}`.",
            )

    def variables(self, root: Path, data: Path, places: Places) -> dict[str, str]:
        return super().variables(root, data, places) | {"PLUGIN_ROOT": str(root), "PLUGIN_DATA": str(data)}


def _newness(version: Path) -> tuple[bool, list[int], bool]:
    release, dash, _ = version.name.partition("-")
    return version.name == "local", [int(number) for number in re.findall(r"[0-9]+", release)], not dash


PLUGINS = CodexPlugins()
