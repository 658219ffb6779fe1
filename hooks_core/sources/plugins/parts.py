"""What a plugin brings, in words, for its review and its listing."""

from hooks_core.domain.plugin import Plugin
from hooks_core.sources.catalog import Catalog
from hooks_core.support.masking import MASK, mask_url
from hooks_core.support.text import one_line


def parts_of(plugin: Plugin, catalog: Catalog) -> list[tuple[str, list[str]]]:
    """A label and the lines under it, for each kind of part that it has."""
    hooks = [hook for hook in catalog.hooks if hook.origin in plugin.hook_files]
    files = [found for found in catalog.definitions.all if found.plugin and found.plugin.key == plugin.key]
    parts = {
        "Hooks": [f"{hook.event}: {hook.summary}" for hook in hooks],
        "Commands": [f"/{found.name}" for found in files if found.kind == "command"],
        "Skills": [found.name for found in files if found.kind == "skill"],
        "Agents": [found.name for found in files if found.kind == "agent"],
        "MCP": _servers(plugin, "mcp"),
        "LSP": _servers(plugin, "lsp"),
        "On PATH": [catalog.places.short(plugin.bin)] if plugin.bin else [],
        "Options": [
            f"{key} = {MASK if value and key in plugin.secret_options else value or 'not set'}"
            for key, value in plugin.options.items()
        ],
    }
    return [(label, [one_line(line, 300) for line in lines]) for label, lines in parts.items() if lines]


def _servers(plugin: Plugin, kind: str) -> list[str]:
    lines = []
    for server in (server for server in plugin.servers if server.kind == kind):
        args = server.fields.get("args")
        words = [
            server.fields.get("command") or server.fields.get("url"),
            *(args if isinstance(args, list) else ()),
        ]
        lines.append(f"{server.name}: {mask_url(' '.join(str(word) for word in words if word))}")
    return lines
