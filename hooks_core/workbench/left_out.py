"""The parts of other tools' set-ups that a user may count on, and that Matcha does not use."""

from collections.abc import Iterator
from pathlib import Path

from hooks_core.dialects import dialect_named
from hooks_core.dialects.common.plugins import PluginReader, table
from hooks_core.dialects.common.settings import moved_folder, read_settings
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.plugins.added import marked_dialects
from hooks_core.support.text import Json, encodable, one_line

_OWN_MODEL = "Matcha has its own model setting."
_OWN_SANDBOX = "Matcha has its own [sandbox] table."
_SETTINGS = {
    "claude": {
        "statusLine": "Matcha runs no status line command.",
        "outputStyle": "Matcha has no output styles.",
        "apiKeyHelper": "Matcha runs no key helper.",
        "model": _OWN_MODEL,
        "sandbox": _OWN_SANDBOX,
    },
    "codex": {
        "notify": "Matcha does not run it. A Stop hook does the same.",
        "model": _OWN_MODEL,
        "sandbox_mode": _OWN_SANDBOX,
        "allowed_sandbox_modes": _OWN_SANDBOX,
        "approval_policy": "Matcha has its own permission modes.",
    },
}


def left_out(catalog: Catalog) -> Iterator[tuple[Path, str, str]]:
    """Each one's file, its name, and why it is not used."""
    for origin in catalog.origins:
        document = {} if origin.plugin else read_settings(origin.path)
        for key, why in _SETTINGS.get(origin.dialect, {}).items():
            if key in document:
                yield origin.path, key, why
    declared = {found.name for found in catalog.declarations if found.kind == "mcp"}
    for path, servers in _server_tables(catalog):
        for name in sorted(servers.keys() - declared):
            why = "Matcha does not start servers from this file. Add it to [mcp_servers] in its config.toml."
            yield path, f"MCP server {one_line(encodable(name), 80)}", why
    loaded = {plugin.root for plugin in catalog.plugins}
    gemini, cursor = (
        dialect_named(name).user_files(catalog.places)[0].parent for name in ("gemini", "cursor")
    )
    for folder in (gemini / "extensions", cursor / "plugins" / "local"):
        for root in PluginReader().children(folder):
            if root not in loaded and marked_dialects(root):
                why = f"It loads once you add it: matcha hooks add {catalog.places.short(root)}"
                yield root, f"Plugin {root.name}", why


def _server_tables(catalog: Catalog) -> Iterator[tuple[Path, Json]]:
    places = catalog.places
    state = moved_folder("CLAUDE_CONFIG_DIR", places.home) / ".claude.json"
    yield state, table(read_settings(state), "mcpServers")
    yield state, table(read_settings(state), "projects", str(places.root), "mcpServers")
    for folder in (places.home, *places.project_folders):
        path = folder / ".cursor" / "mcp.json"
        yield path, table(read_settings(path), "mcpServers")
    for origin in catalog.origins:
        if not origin.plugin and (
            key := {"codex": "mcp_servers", "gemini": "mcpServers"}.get(origin.dialect)
        ):
            yield origin.path, table(read_settings(origin.path), key)
