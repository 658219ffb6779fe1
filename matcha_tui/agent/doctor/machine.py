"""What can only be known by trying: the model's settings, the sandbox and the servers."""

import asyncio
from dataclasses import replace

from hooks_core.domain.events import PermissionMode
from hooks_core.support.text import count
from matcha_tui.agent.doctor.diagnosis import Condition, Diagnosis
from matcha_tui.agent.model.connect import NO_MODEL_HELP, connect
from matcha_tui.agent.model.interface import ModelError
from matcha_tui.agent.servers import ServerState, ServerStatus
from matcha_tui.agent.session.session import Session

_OF_SERVER: dict[ServerState, Condition] = {
    "running": Condition.WORKING,
    "untrusted": Condition.WAITING,
    "disabled": Condition.OFF,
}


async def model(session: Session) -> list[Diagnosis]:
    if not (name := session.model_name):
        return [Diagnosis("Model", "No model is set", Condition.OFF, NO_MODEL_HELP)]
    client = connect(name)
    try:
        await client.prepare()
    except ModelError as error:
        return [Diagnosis("Model", name, Condition.BROKEN, str(error))]
    finally:
        await client.aclose()
    return [Diagnosis("Model", name, Condition.WORKING, "Its settings are complete. No prompt was sent.")]


async def sandbox(session: Session) -> list[Diagnosis]:
    found = Diagnosis("Sandbox", "Sandboxed and Plan modes", Condition.WORKING)
    if await session.shell.has_sandbox(PermissionMode.SANDBOXED):
        return [found]
    is_needed = session.mode in (PermissionMode.SANDBOXED, PermissionMode.PLAN)
    status = Condition.BROKEN if is_needed else Condition.UNSUPPORTED
    return [replace(found, status=status, reason=session.shell.sandbox_problem)]


async def servers(session: Session) -> list[Diagnosis]:
    """Each one that is trusted is started."""
    await asyncio.gather(session.mcp.try_all(), session.lsp.try_all())
    groups = {"MCP servers": session.mcp.statuses(), "Language servers": session.lsp.statuses()}
    return [_server(area, status) for area, statuses in groups.items() for status in statuses]


def _server(area: str, server: ServerStatus) -> Diagnosis:
    tools = f"It has {count(len(server.tools), 'tool')}." if server.tools else ""
    status = _OF_SERVER.get(server.state, Condition.BROKEN)
    return Diagnosis(area, server.name, status, f"{tools} {server.detail}".strip(), server.source)
