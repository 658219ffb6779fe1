"""Reading one plugin's folder: its manifest, and where each of its parts is."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects import plugin_format
from hooks_core.dialects.common.plugins import Install, Listing, PluginReader, path_in
from hooks_core.domain.hook import Origin, State
from hooks_core.domain.plugin import Plugin, PluginServer
from hooks_core.support.documents import object_at
from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.places import Places
from hooks_core.support.text import encodable, one_line

_SERVER_KINDS = {"mcpServers": "mcp", "lspServers": "lsp"}
_BUNDLES = (".mcpb", ".dxt")


class PluginFolder:
    def __init__(self, install: Install, outline: Plugin, places: Places, reader: PluginReader) -> None:
        self._install, self._outline, self._places, self._reader = install, outline, places, reader
        self._root, self._format = install.root, plugin_format(outline.dialect)
        self._listings = [install.listing] if install.listing else []
        self._left_out: list[str] = []

    def read(self) -> Plugin:
        """The plugin with its parts. If its folder or manifest is broken it is invalid, and has none."""
        if fault := self._install.fault or self._read_manifest():
            return replace(self._outline, state=State.INVALID, state_reason=encodable(fault))
        fields = {key: value for listing in self._listings for key, value in listing.fields.items()}
        options = list(self._format.options(fields, self._install))
        variables = self._format.variables(self._root, self._install.data, self._places)
        for option in options:
            if option.value is None and option.is_required:
                self._left_out.append(f"Its option {option.key} has no value. Export {option.variable}.")
            else:
                variables[option.variable] = option.value or ""
        name = _line(fields.get("name")) or self._outline.name
        skills = self._paths("skills")
        if not skills and os.path.isfile(self._root / "SKILL.md"):
            skills = (self._root,)
        return replace(
            self._outline,
            name=name,
            version=_line(fields.get("version")),
            description=_line(fields.get("description")),
            variables=variables,
            options={option.key: option.value or "" for option in options},
            secret_options=frozenset(option.key for option in options if option.is_secret),
            commands=self._paths("commands"),
            skills=skills,
            agents=self._paths("agents"),
            instructions=self._paths(self._format.instructions_key),
            hook_files=tuple(self._hook_files(variables)),
            servers=tuple(self._servers(name)),
            bin=self._root / "bin" if self._reader.exists(self._root / "bin") else None,
            unsupported=tuple(map(encodable, [*self._left_out, *self._lacking()])),
        )

    def _read_manifest(self) -> str:
        """Returns what is wrong."""
        for path in (self._root / name for name in self._format.manifests):
            if self._reader.exists(path):
                try:
                    self._reader.read(path)
                except UnreadableFileError as error:
                    if not self._reader.last_good.get(path):
                        return f"{self._places.short(path)}: {error}"
                self._listings.append(Listing(path, self._reader.document(path)))
                return ""
        if os.path.isdir(self._root):
            return ""
        return f"Its folder {self._places.short(self._root)} is gone. Install it again, or switch it off."

    def _written(self, key: str) -> Iterator[tuple[Listing, object]]:
        """Each path or object that the manifest gives for `key`."""
        for listing in self._listings:
            value = listing.fields.get(key)
            for item in value if isinstance(value, list) else [] if value is None else [value]:
                yield listing, item

    def _paths(self, key: str) -> tuple[Path, ...]:
        is_replaced = any(listing.fields.get(key) is not None for listing in self._listings)
        # Plugins that share their marketplace's folder each name their own skills.
        shares_folder = key == "skills" and any(
            listing.fields.get("source") in (".", "./") and key in listing.fields
            for listing in self._listings
        )
        keeps_usual = not is_replaced or (key in self._format.additive and not shares_folder)
        usual = [self._root / name for name in self._format.usual.get(key, ())] if keeps_usual else []
        paths = [path for path in usual if self._reader.exists(path)][:1]
        for listing, item in self._written(key):
            if key == "commands" and isinstance(item, dict):
                paths += self._named_commands(listing, item)
            elif not (isinstance(item, dict) and (key == "hooks" or key in _SERVER_KINDS)):
                paths += self._own_path(listing, key, item)
        return tuple(dict.fromkeys(paths))

    def _named_commands(self, listing: Listing, commands: dict[str, object]) -> Iterator[Path]:
        for name, fields in commands.items():
            if "source" in object_at(fields):
                for path in self._own_path(listing, "commands", object_at(fields)["source"]):
                    if path.stem != name:
                        self._left_out.append(f"Its command {one_line(name, 60)} is named after {path.name}.")
                    yield path
            else:
                self._left_out.append(f"Its command {one_line(name, 60)} is in the manifest, not in a file.")

    def _own_path(self, listing: Listing, key: str, written: object) -> list[Path]:
        if isinstance(written, str) and written.endswith(_BUNDLES):
            self._left_out.append(f"Matcha does not unpack the MCP bundle {one_line(written, 80)}.")
            return []
        path = path_in(written, self._root)
        if path is None:
            fault = 'must be a path, such as "./folder"'
        elif not path.is_relative_to(self._root):
            fault = "is outside the plugin's folder, so it does not load"
        elif not self._reader.exists(path):
            fault = "does not exist"
        else:
            return [path]
        self._reader.report(listing.path, f"{key}: {one_line(str(written), 120)} {fault}.")
        return []

    def _hook_files(self, variables: dict[str, str]) -> Iterator[Origin]:
        places: list[tuple[Path, tuple[str | int, ...]]] = [(path, ()) for path in self._paths("hooks")]
        places += dict.fromkeys(
            (listing.path, (*listing.within, "hooks"))
            for listing, item in self._written("hooks")
            if isinstance(item, dict)
        )
        for path, within in places:
            yield Origin(
                path,
                self._outline.files_scope,
                self._outline.dialect,
                self._places.root,
                added=self._install.added,
                plugin=self._root,
                plugin_key=self._outline.key,
                within=within,
                variables=tuple(variables.items()),
                managed=self._outline.managed,
            )

    def _servers(self, plugin: str) -> Iterator[PluginServer]:
        for key, kind in _SERVER_KINDS.items():
            documents = [(path, self._reader.document(path)) for path in self._paths(key)]
            documents += [(found.path, item) for found, item in self._written(key) if isinstance(item, dict)]
            servers = {}
            for path, document in documents:
                # The key around them is optional.
                for name, fields in (object_at(document, key) if key in document else document).items():
                    if isinstance(fields, dict):
                        full_name = encodable(self._format.server_name(plugin, name))
                        servers[name] = PluginServer(kind, full_name, path, fields)
                    elif name != "$schema":
                        self._reader.report(path, f"{one_line(name, 80)}: It must be a table of settings.")
            yield from servers.values()

    def _lacking(self) -> Iterator[str]:
        for key, (place, why) in self._format.left_out.items():
            is_named = any(
                listing.fields.get(key) or object_at(listing.fields, "experimental").get(key)
                for listing in self._listings
            )
            if is_named or (place and os.access(f"{self._root}/{place}", os.F_OK)):
                yield why


def _line(value: object) -> str:
    return one_line(encodable(str(value)), 300) if isinstance(value, str | int | float) else ""
