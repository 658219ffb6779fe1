"""A plugin's MCP and language servers, in the terms of Matcha's own config."""

from hooks_core.dialects.claude.files import options_as_variables
from hooks_core.dialects.common.plugins import path_in
from hooks_core.domain.plugin import Plugin, PluginServer
from hooks_core.sources.declarations import Declaration
from hooks_core.support.documents import object_at, with_texts
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.places import Places
from hooks_core.support.text import Json

_FOLDERS = lazy_pattern(
    r"\$\{(\w*PLUGIN_(?:ROOT|DATA)|extensionPath|workspace(?:Path|Folder)|pathSeparator|/)\}"
)


def server_declaration(plugin: Plugin, server: PluginServer, places: Places) -> Declaration:
    fields: Json = with_texts(server.fields, lambda text: _filled(text, plugin))
    folder = path_in(fields.pop("cwd", None), plugin.root) or places.root
    if server.kind == "lsp":
        fields = _language_server(fields)
    elif str(fields.get("command")).startswith("./") and (plugin.root / fields["command"]).is_file():
        fields["command"] = str(plugin.root / fields["command"])
    return Declaration(
        "lsp" if server.kind == "lsp" else "mcp",
        server.name,
        plugin.files_scope,
        server.source,
        folder,
        fields,
        plugin_key=plugin.key,
        variables=plugin.variables,
    )


def _filled(text: str, plugin: Plugin) -> str:
    """Folders are filled in, so that a review finds the scripts. Options may be secret, so are not."""
    known = plugin.variables | {"/": "/"}
    return _FOLDERS.sub(lambda found: known.get(found[1], found[0]), options_as_variables(text))


def _language_server(fields: Json) -> Json:
    languages = object_at(fields.pop("extensionToLanguage", None))
    own: Json = {"extensions": list(languages), "language_ids": languages}
    own["initialization_options"] = fields.pop("initializationOptions", None)
    if isinstance(milliseconds := fields.pop("startupTimeout", None), int | float):
        own["startup_timeout"] = milliseconds / 1000
    return own | fields
