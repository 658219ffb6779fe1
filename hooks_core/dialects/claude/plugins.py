"""Claude Code's plugins: which ones its settings switch on, and where each runs from."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.claude.files import DIALECT, OPTION_VARIABLE
from hooks_core.dialects.common.plugins import (
    Install,
    Listing,
    Option,
    PluginFormat,
    PluginReader,
    PluginSwitch,
    option_text,
    path_in,
    split_id,
)
from hooks_core.dialects.common.settings import moved_folder
from hooks_core.domain.hook import Scope
from hooks_core.support.documents import object_at
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json, one_line

_MANIFEST = ".claude-plugin/plugin.json"
_MARKETPLACE = ".claude-plugin/marketplace.json"
_IN_SKILLS = "skills-dir"
# Claude Code holds these itself, or gets them for one run, so no folder has them.
_NOT_ON_DISK = ("builtin", "inline", "synced")


def plugin_store(places: Places) -> Path:
    return moved_folder("CLAUDE_CODE_PLUGIN_CACHE_DIR", DIALECT.user_folder(places) / "plugins")


class ClaudePlugins(PluginFormat):
    manifests = (_MANIFEST,)
    usual: ClassVar[dict[str, tuple[str, ...]]] = {
        "commands": ("commands",),
        "skills": ("skills",),
        "agents": ("agents",),
        "hooks": ("hooks/hooks.json",),
        "mcpServers": (".mcp.json",),
        "lspServers": (".lsp.json",),
    }
    additive = frozenset({"skills", "hooks", "mcpServers", "lspServers"})
    left_out: ClassVar[dict[str, tuple[str, str]]] = {
        "outputStyles": ("output-styles", "Matcha has no output styles."),
        "themes": ("themes", "Matcha does not use Claude Code's themes."),
        "monitors": ("monitors/monitors.json", "Matcha starts no monitors."),
        "workflows": ("workflows", "Matcha runs no workflow scripts."),
        "channels": ("", "Matcha takes no messages from channels."),
        "settings": ("settings.json", "Matcha takes no default agent or status line from a plugin."),
    }

    def installed(self, places: Places, reader: PluginReader) -> Iterator[Install]:
        return _Finder(places, reader).installs()

    def options(self, manifest: Json, install: Install) -> Iterator[Option]:
        for key in object_at(manifest, "userConfig"):
            field = object_at(manifest, "userConfig", key)
            variable = OPTION_VARIABLE + re.sub(r"\W", "_", key, flags=re.ASCII).upper()
            # Claude Code keeps a secret one in its keychain, so it can only come from the environment.
            value = os.environ.get(variable, install.options.get(key, field.get("default")))
            is_secret, is_required = field.get("sensitive") is True, field.get("required") is True
            yield Option(key, variable, option_text(value), is_secret, is_required)

    def server_name(self, plugin: str, server: str) -> str:
        return f"plugin:{plugin}:{server}"


@lazy_dataclass(frozen=True)
class _Settings:
    path: Path
    document: Json
    folder: Path
    """What its relative paths start from."""
    scope: Scope = "user"
    managed: bool = False


@lazy_dataclass(frozen=True)
class _Marketplace:
    folder: Path
    file: Path
    runs_in_place: bool
    scope: Scope = "user"


class _Finder:
    def __init__(self, places: Places, reader: PluginReader) -> None:
        self._places, self._reader = places, reader
        (user_file,) = DIALECT.user_files(places)
        self._home = user_file.parent
        self._store = plugin_store(places)
        self._settings = [self._read(user_file, places.home)]
        self._settings += [
            self._read(path, folder, "project")
            for folder in places.project_folders
            for path in DIALECT.project_files(folder)
        ]
        self._here = [str(folder) for folder in places.project_folders]
        self._settings += [
            replace(self._read(path, path.parent), managed=True) for path in DIALECT.managed_files()
        ]

    def installs(self) -> Iterator[Install]:
        switches = self._switches()
        yield from self._in_skill_folders(switches)
        for plugin_id, said in switches.items():
            if not (halves := split_id(plugin_id)):
                wrong = f"enabledPlugins: {one_line(plugin_id, 80)} is not of the form name@marketplace."
                self._reader.report(said[0].source, wrong)
            elif halves[1] not in (_IN_SKILLS, *_NOT_ON_DISK):
                yield self._from_marketplace(plugin_id, *halves, said)

    def _read(self, path: Path, folder: Path, scope: Scope = "user") -> _Settings:
        return _Settings(path, self._reader.document(path, quietly=True), folder, scope)

    def _switches(self) -> dict[str, list[PluginSwitch]]:
        switches: dict[str, list[PluginSwitch]] = {}
        for settings in self._settings:
            if not isinstance(enabled := settings.document.get("enabledPlugins") or {}, dict):
                wanted = 'enabledPlugins: It must be an object, such as {"kit@shop": true}.'
                self._reader.report(settings.path, wanted)
                continue
            for plugin_id, value in enabled.items():
                # A list holds the versions that will do.
                if isinstance(value, bool | list):
                    switch = PluginSwitch(value is not False, settings.path, settings.scope, settings.managed)
                    switches.setdefault(plugin_id, []).append(switch)
                else:
                    wrong = (
                        f"enabledPlugins.{one_line(plugin_id, 80)}: It must be true or false, without quotes."
                    )
                    self._reader.report(settings.path, wrong)
        return switches

    def _in_skill_folders(self, switches: dict[str, list[PluginSwitch]]) -> Iterator[Install]:
        folders: list[tuple[Path, Scope]] = [(self._home / "skills", "user")]
        folders += [(folder / ".claude" / "skills", "project") for folder in self._places.project_folders]
        for folder, scope in folders:
            for root in self._reader.children(folder):
                if os.path.isfile(f"{root}/{_MANIFEST}"):
                    name = self._reader.document(root / _MANIFEST, quietly=True).get("name")
                    plugin_id = f"{name if isinstance(name, str) else root.name}@{_IN_SKILLS}"
                    said = switches.get(plugin_id, [])
                    # The user's word on a plugin of this name is not a word on the project's folder.
                    said = [one for one in said if scope == "user" or not one.on]
                    present = PluginSwitch(True, root / _MANIFEST, scope)
                    yield replace(self._install(plugin_id, root, [present, *said]), files_scope=scope)

    def _from_marketplace(self, plugin_id: str, name: str, shop: str, said: list[PluginSwitch]) -> Install:
        root, listing, files_scope = self._install_path(plugin_id), None, "user"
        marketplace = self._marketplace(shop, is_installed=root is not None)
        if marketplace and (listing := self._listing(marketplace, name)) and marketplace.runs_in_place:
            base = object_at(self._reader.document(marketplace.file), "metadata").get("pluginRoot")
            source = listing.fields.get("source")
            is_bare = isinstance(source, str) and not source.startswith(".")
            folder = (is_bare and path_in(base, marketplace.folder)) or marketplace.folder
            if in_place := path_in(source, folder):
                root, files_scope = in_place, marketplace.scope
        install = self._install(plugin_id, root or self._store / "cache" / shop / name, said)
        if root is None:
            return replace(install, fault=f"It is not installed. Run `claude plugin install {plugin_id}`.")
        is_users = any(switch.on and switch.scope == "user" for switch in said)
        if files_scope == "project" or (not is_users and self._places.in_project(root)):
            return replace(install, listing=listing, files_scope="project")
        return replace(install, listing=listing)

    def _install(self, plugin_id: str, root: Path, switches: list[PluginSwitch]) -> Install:
        options: Json = {}
        for settings in self._settings:
            if settings.scope == "user":
                options |= object_at(settings.document, "pluginConfigs", plugin_id, "options")
        data = self._store / "data" / re.sub(r"[^A-Za-z0-9_-]", "-", plugin_id)
        return Install(id=plugin_id, root=root, data=data, switches=switches, options=options)

    def _install_path(self, plugin_id: str) -> Path | None:
        """Of its copies, the one for this project, else the user's, else any."""
        stored = object_at(self._reader.document(self._store / "installed_plugins.json"), "plugins").get(
            plugin_id
        )
        records = [object_at(record) for record in (stored if isinstance(stored, list) else [stored])]
        records.sort(
            key=lambda record: (record.get("projectPath") not in self._here, "projectPath" in record)
        )
        return next(filter(None, (path_in(one.get("installPath"), self._store) for one in records)), None)

    def _marketplace(self, name: str, is_installed: bool) -> _Marketplace | None:
        """A project's marketplace never stands in for one that the user has, or has installed from."""
        known = object_at(self._reader.document(self._store / "known_marketplaces.json"), name)
        declared = [(known, _Settings(self._store, {}, self._store))]
        declared += [
            (object_at(settings.document, "extraKnownMarketplaces", name), settings)
            for settings in sorted(self._settings, key=lambda settings: settings.scope == "project")
            if settings.scope == "user" or not is_installed
        ]
        for entry, settings in declared:
            source = object_at(entry, "source")
            is_local = source.get("source") in ("directory", "file")
            if place := path_in(
                source.get("path") if is_local else entry.get("installLocation"), settings.folder
            ):
                if source.get("source") == "file":
                    return _Marketplace(place.parent.parent, place, True, settings.scope)
                file = place if os.path.isfile(place) else place / _MARKETPLACE
                return _Marketplace(place, file, is_local, settings.scope)
        return None

    def _listing(self, marketplace: _Marketplace, name: str) -> Listing | None:
        entries = self._reader.document(marketplace.file).get("plugins")
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            if isinstance(entry, dict) and entry.get("name") == name:
                return Listing(marketplace.file, entry, ("plugins", index))
        return None


PLUGINS = ClaudePlugins()
