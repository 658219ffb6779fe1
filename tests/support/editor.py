"""An editor on the ACP SDK's client, talking to a real `matcha acp` process."""

import asyncio
from contextlib import asynccontextmanager

from acp import PROTOCOL_VERSION, schema, spawn_agent_process

from tests.support.model_server import ModelServer
from tests.support.workspace import MATCHA


class Editor:
    def __init__(self, workspace):
        self.workspace = workspace
        self.updates = []
        """Pairs of a session's id and an update."""
        self.cards = []
        self.answers = []
        """The option to pick at each card; with none left, a card stays open."""

    async def session_update(self, session_id, update, **_):
        self.updates.append((session_id, update))

    async def request_permission(self, session_id, tool_call, options, **_):
        self.cards.append((tool_call, options))
        if not self.answers:
            await asyncio.Future()
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=self.answers.pop(0)))

    async def open(self, folder=".", **fields):
        fields = {"mcp_servers": []} | fields
        return (await self.agent.new_session(cwd=str(self.workspace.path(folder)), **fields)).session_id

    async def prompt(self, session_id, *blocks):
        blocks = [
            schema.TextContentBlock(text=block) if isinstance(block, str) else block for block in blocks
        ]
        return (await self.agent.prompt(session_id=session_id, prompt=blocks)).stop_reason

    def of_kind(self, kind, session_id=None):
        return [
            update
            for id, update in self.updates
            if update.session_update == kind and session_id in (None, id)
        ]

    def text(self, kind="agent_message_chunk", session_id=None):
        return "".join(update.content.text for update in self.of_kind(kind, session_id))

    def rows(self):
        """Each row as the editor would show it now, by its title."""
        rows = {}
        for id, update in self.updates:
            if update.session_update in ("tool_call", "tool_call_update"):
                rows.setdefault((id, update.tool_call_id), {}).update(update.model_dump(exclude_none=True))
        return {row["title"]: row for row in rows.values()}


def shown(tool_call):
    """The text on a card."""
    return "\n".join(part.content.text for part in tool_call.content if part.type == "content")


@asynccontextmanager
async def editor_of(workspace, steps=(), *flags, capabilities=None):
    editor = Editor(workspace)
    with ModelServer(steps) as editor.model:
        env = workspace.environment | editor.model.environment()
        async with spawn_agent_process(editor, MATCHA, "acp", *flags, env=env, cwd=workspace.home) as spawned:
            editor.agent, editor.process = spawned
            editor.greeting = await editor.agent.initialize(PROTOCOL_VERSION, capabilities)
            yield editor
