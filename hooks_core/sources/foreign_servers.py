"""The MCP servers that `claude mcp add` and `codex mcp add` have set up."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects.codex.files import config_files
from hooks_core.dialects.common.plugins import PluginReader, path_in
from hooks_core.dialects.common.settings import moved_folder, read_settings
from hooks_core.domain.hook import Scope, State
from hooks_core.sources.declarations import Declaration
from hooks_core.sources.settings import HookSettings
from hooks_core.support.documents import object_at
from hooks_core.support.places import Places
from hooks_core.support.text import Json, encodable, one_line


def claude_state_file(places: Places) -> Path:
    return moved_folder("CLAUDE_CONFIG_DIR", places.home) / ".claude.json"


def foreign_servers(settings: HookSettings, places: Places, reader: PluginReader) -> list[Declaration]:
    found = {"claude": _of_claude(places, reader), "codex": _of_codex(places, reader)}
    return [
        replace(server, state=State.DISABLED, state_reason=off) if off else server
        for dialect, servers in found.items()
        for off in [settings.why_left_out(dialect)]
        for server in servers
    ]


def _of_claude(places: Places, reader: PluginReader) -> Iterator[Declaration]:
    """Those for one project are in the user's file too, so they are the user's own."""
    # It is not watched, since Claude Code rewrites it all the time.
    state = read_settings(path := claude_state_file(places))
    here = object_at(state, "projects", str(places.main or places.root))
    off = here.get("disabledMcpServers")
    servers = object_at(state, "mcpServers") | object_at(here, "mcpServers")
    for server in _servers(servers, path, "user", places.root, reader):
        is_off = isinstance(off, list) and server.name in off
        yield replace(server, fields=server.fields | {"enabled": False}) if is_off else server


def _of_codex(places: Places, reader: PluginReader) -> Iterator[Declaration]:
    for path, scope, folder in config_files(places):
        servers = object_at(reader.document(path, quietly=True), "mcp_servers")
        yield from _servers(servers, path, scope, folder, reader)


def _servers(
    servers: Json, path: Path, scope: Scope, folder: Path, reader: PluginReader
) -> Iterator[Declaration]:
    for name, fields in servers.items():
        if isinstance(fields, dict):
            rest = dict(fields)  # what a project has reviewed must be all that counts
            start = path_in(rest.pop("cwd", None), folder) if scope == "user" else None
            yield Declaration("mcp", encodable(name), scope, path, start or folder, rest)
        else:
            reader.report(path, f"The MCP server {one_line(name, 80)} must be a table of settings.")
