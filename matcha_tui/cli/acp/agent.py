"""The requests that an editor makes."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, Client, RequestError, schema
from acp.connection import StreamDirection, StreamEvent

from hooks_core.domain.events import PermissionMode
from hooks_core.records.transcript import stored_chats
from hooks_core.support.errors import MatchaError
from hooks_core.support.places import Places
from hooks_core.support.text import plain
from matcha_tui.agent.session.config import MODE_NAMES
from matcha_tui.agent.session.options import Options
from matcha_tui.cli.acp.chat import EditorChat
from matcha_tui.cli.acp.requests import Block, EditorServer, declare_servers, invalid, read_prompt

_CAPABILITIES = schema.AgentCapabilities(
    load_session=True,
    prompt_capabilities=schema.PromptCapabilities(embedded_context=True, image=True),
    mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
    session_capabilities=schema.SessionCapabilities(
        list=schema.SessionListCapabilities(),
        resume=schema.SessionResumeCapabilities(),
        close=schema.SessionCloseCapabilities(),
    ),
)


class EditorAgent:
    """Each of the editor's sessions is a chat of its own, with its folder's hooks, trust and servers."""

    _editor: Client

    def __init__(self, options: Options) -> None:
        self._options = options
        self._chats: dict[str, EditorChat] = {}
        self._shows_notices = False

    def on_connect(self, editor: Client) -> None:
        self._editor = editor

    def observe(self, event: StreamEvent) -> None:
        """An editor drops all news of a session until it has the answer with its id."""
        result = event.message.get("result") if event.direction is StreamDirection.OUTGOING else None
        if result and (chat := self._chats.get(result.get("sessionId"))):
            chat.begin()

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        offered = client_capabilities and client_capabilities.session
        self._shows_notices = bool(offered and offered.notices)
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION,
            agent_capabilities=_CAPABILITIES,
            agent_info=schema.Implementation(name="matcha", title="Matcha", version=version("matcha-tui")),
            auth_methods=[],
        )

    async def new_session(
        self, cwd: str, mcp_servers: Sequence[EditorServer] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        chat = await self._open(cwd, mcp_servers, None)
        return schema.NewSessionResponse(session_id=chat.id, modes=chat.modes())

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[EditorServer] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        chat = await self._open(cwd, mcp_servers, session_id)
        await chat.replay()
        return schema.LoadSessionResponse(modes=chat.modes())

    async def resume_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[EditorServer] | None = None, **_: Any
    ) -> schema.ResumeSessionResponse:
        chat = await self._open(cwd, mcp_servers, session_id)
        chat.skip_history()
        chat.begin()
        return schema.ResumeSessionResponse(modes=chat.modes())

    async def list_sessions(self, cwd: str | None = None, **_: Any) -> schema.ListSessionsResponse:
        places = _places(cwd) if cwd else self._options.places
        sessions = [
            schema.SessionInfo(
                session_id=chat.id,
                cwd=cwd or str(places.launch),
                title=plain(chat.title),
                updated_at=datetime.fromtimestamp(chat.updated_at, UTC).isoformat(),
            )
            for chat in await asyncio.to_thread(list, stored_chats(places))
        ]
        return schema.ListSessionsResponse(sessions=sessions)

    async def close_session(self, session_id: str, **_: Any) -> None:
        await self._chat(session_id).close()
        self._chats.pop(session_id, None)

    async def prompt(self, session_id: str, prompt: Sequence[Block], **_: Any) -> schema.PromptResponse:
        chat = self._chat(session_id)
        return await chat.prompt(*read_prompt(prompt, chat.places))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if chat := self._chats.get(session_id):
            chat.cancel()

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        if mode_id not in MODE_NAMES:
            raise invalid(f'There is no mode "{mode_id}". Use {", ".join(MODE_NAMES)}.')
        await self._chat(session_id).set_mode(PermissionMode(mode_id))

    async def aclose(self) -> None:
        chats, self._chats = self._chats.values(), {}
        await asyncio.gather(*(chat.close() for chat in chats))

    def _chat(self, session_id: str) -> EditorChat:
        if session_id not in self._chats:
            raise invalid(f"No session {session_id} is open. Start a new one, or load it.")
        return self._chats[session_id]

    async def _open(self, cwd: str, servers: Sequence[EditorServer] | None, stored: str | None) -> EditorChat:
        if stored == "":
            raise invalid("The session's id is empty.")
        places = replace(_places(cwd), added=self._options.places.added)
        if stored in self._chats:
            await self.close_session(stored)
        chat = EditorChat(
            self._editor, replace(self._options, places=places, resume=stored), self._shows_notices
        )
        try:
            chat.open(declare_servers(servers or (), places))
        except MatchaError as error:
            await chat.close()
            raise RequestError(RequestError.resource_not_found().code, plain(str(error))) from None
        self._chats[chat.id] = chat
        return chat


def _places(cwd: str) -> Places:
    if not (Path(cwd).is_absolute() and Path(cwd).is_dir()):
        raise invalid(f"{cwd} is not the absolute path of a folder.")
    return Places.find(cwd)
