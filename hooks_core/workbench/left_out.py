"""The parts of other tools' set-ups that a user may count on, and that Matcha does not use."""

from collections.abc import Iterator
from pathlib import Path

from hooks_core.dialects import dialect_named
from hooks_core.dialects.claude.plugins import plugin_store
from hooks_core.dialects.common.plugins import PluginReader
from hooks_core.dialects.common.settings import read_settings
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.foreign_servers import claude_state_file
from hooks_core.sources.plugins.added import marked_dialects
from hooks_core.support.documents import object_at
from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.text import Json, encodable, one_line

_OWN_MODEL = "Matcha has its own model setting."
_OWN_SANDBOX = "Matcha has its own [sandbox] table."
_SETTINGS = {
    "claude": {
        "statusLine": "Matcha runs no status line command.",
        "outputStyle": "Matcha has no output styles.",
        "env": "Only Claude Code's hooks get these variables. Export them for commands and servers.",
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
_USED = {
    "claude": "$schema hooks enabledPlugins extraKnownMarketplaces pluginConfigs claudeMdExcludes "
    "disableAllHooks allowManagedHooksOnly allowManagedPermissionRulesOnly allowedHttpHookUrls "
    "httpHookAllowedEnvVars",
    "codex": "description hooks features plugins marketplaces mcp_servers rules allow_managed_hooks_only "
    "project_doc_fallback_filenames",
}
_RULES = ("allow", "ask", "deny")


def left_out(catalog: Catalog) -> Iterator[tuple[Path, str, str]]:
    """Each one's file, its name, and why it is not used."""
    for origin in catalog.origins:
        document = {} if origin.plugin or origin.owner else read_settings(origin.path)
        for key, why in _SETTINGS.get(origin.dialect, {}).items():
            if key in document:
                yield origin.path, key, why
        if origin.dialect in _USED and (keys := _unused_keys(document, origin.dialect)):
            unused = one_line(encodable(", ".join(keys)), 1_000)
            yield origin.path, "Other settings", f"Matcha does not use {unused}."
    declared = {found.name for found in catalog.declarations if found.kind == "mcp"}
    for path, servers in _server_tables(catalog):
        for name in sorted(servers.keys() - declared):
            why = "Matcha does not start servers from this file. Add it to [mcp_servers] in its config.toml."
            yield path, f"MCP server {one_line(encodable(name), 80)}", why
    try:
        PluginReader().read(state := claude_state_file(catalog.places))
    except UnreadableFileError as error:
        yield state, "MCP servers", f"Any in this file do not start. {error}"
    record = plugin_store(catalog.places) / "installed_plugins.json"
    known = {plugin.id for plugin in catalog.plugins}
    for written in sorted(object_at(read_settings(record), "plugins").keys() - known):
        name = one_line(encodable(written), 80)
        yield record, f"Plugin {name}", f"No settings file switches it on here: claude plugin enable {name}"
    loaded = {plugin.root for plugin in catalog.plugins}
    gemini, cursor = (dialect_named(name).user_folder(catalog.places) for name in ("gemini", "cursor"))
    for folder in (gemini / "extensions", cursor / "plugins" / "local"):
        for root in PluginReader().children(folder):
            if root not in loaded and marked_dialects(root):
                why = f"It loads once you add it: matcha hooks add {catalog.places.short(root)}"
                yield root, f"Plugin {root.name}", why


def _server_tables(catalog: Catalog) -> Iterator[tuple[Path, Json]]:
    places = catalog.places
    paths = [folder / ".cursor" / "mcp.json" for folder in (places.home, *places.project_folders)]
    paths += [origin.path for origin in catalog.origins if origin.dialect == "gemini" and not origin.plugin]
    paths.append(dialect_named("claude").system_folder() / "managed-mcp.json")
    return ((path, object_at(read_settings(path), "mcpServers")) for path in paths)


def _unused_keys(document: Json, dialect: str) -> list[str]:
    used, named = _USED[dialect].split(), _SETTINGS[dialect]
    keys = [key for key in document if key not in (*used, *named, "permissions")]
    return keys + [f"permissions.{key}" for key in object_at(document, "permissions") if key not in _RULES]
