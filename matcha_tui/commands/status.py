"""Commands that open a tab of the extensions screen, or print it where there is none."""

from collections.abc import Sequence

from hooks_core.sources.plugins.parts import parts_of
from matcha_tui.agent.servers import ServerStatus
from matcha_tui.agent.session.session import Session
from matcha_tui.commands.base import Frontend
from matcha_tui.commands.hooks import list_hooks


async def hooks(session: Session, frontend: Frontend, text: str) -> None:
    if not await frontend.show("hooks"):
        await list_hooks(session, frontend, text)


async def plugins(session: Session, frontend: Frontend, text: str) -> None:
    if await frontend.show("plugins"):
        return
    catalog, lines = session.hooks.catalog, []
    for plugin in catalog.plugins:
        lines.append(f"{plugin.title} ({plugin.scope}): {plugin.state}  {catalog.places.short(plugin.root)}")
        parts = [f"{label}: {len(found)}" for label, found in parts_of(plugin, catalog)]
        lines += [
            f"  {line}" for line in (plugin.state_reason, ", ".join(parts), *plugin.unsupported) if line
        ]
    frontend.say("\n".join(lines) or "No plugin is installed. /hooks-add PATH loads one from its folder.")


async def mcp(session: Session, frontend: Frontend, text: str) -> None:
    if not await frontend.show("mcp"):
        await session.mcp.ready()
        frontend.say(_describe(session.mcp.statuses(), "No MCP server is set up.", "mcp_servers"))


async def lsp(session: Session, frontend: Frontend, text: str) -> None:
    if not await frontend.show("lsp"):
        frontend.say(_describe(session.lsp.statuses(), "No language server is set up.", "lsp_servers"))


async def permissions(session: Session, frontend: Frontend, text: str) -> None:
    if await frontend.show("permissions"):
        return
    rules, short = session.hooks.permissions, session.hooks.places.short
    lines = [f"{rule}: active  --allow" for rule in rules.given]
    lines += [f"{rule.name}: {rule.state}  {short(rule.source)}" for rule in rules.declared]
    frontend.say("\n".join(lines) or "There is no allow rule. Add one to [permissions] allow in config.toml.")


def _describe(servers: Sequence[ServerStatus], none: str, table: str) -> str:
    lines = []
    for server in servers:
        lines.append(f"{server.name} ({server.scope}): {server.state}  {server.summary}")
        tools = ", ".join(name for name, _ in server.tools)
        lines += [f"  {line}" for line in (server.detail, tools) if line]
    return "\n".join(lines) or f"{none} Add an [{table}.NAME] table to config.toml."
