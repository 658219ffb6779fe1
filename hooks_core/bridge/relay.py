"""From another agent's payload to its answer, in whichever project and chat it belongs to."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hooks_core.bridge.hosted_chat import HostedChat
from hooks_core.dialects import host_named
from hooks_core.dialects.host import text_at
from hooks_core.domain.events import EventName
from hooks_core.support.places import Places
from hooks_core.support.text import Json
from hooks_core.system import HookSystem

MAX_CHATS = 64
# Where file times are coarse, a second save soon after the first can leave a file's stamp as it was.
_UNSETTLED_NANOSECONDS = 2_000_000_000


class _Project:
    def __init__(self, places: Places) -> None:
        self.system = HookSystem(places)
        self.chats: dict[str, HostedChat] = {}
        self._is_settled = False

    def refresh(self) -> None:
        catalog = self.system.catalog
        if not self._is_settled or catalog.is_stale():
            now = time.time_ns()
            catalog.reload()
            self._is_settled = not any(_is_fresh(path, now) for path in catalog.watched)


def _is_fresh(path: Path, now: int) -> bool:
    with suppress(OSError):
        changed = path.stat().st_ctime_ns
        return changed % 1_000_000 == 0 and now - changed < _UNSETTLED_NANOSECONDS
    return False


class Relay:
    def __init__(self, host: str, matcha_home: Path) -> None:
        self._name, self._host, self._matcha_home = host, host_named(host), matcha_home
        self._projects: dict[Places, _Project] = {}

    @property
    def is_busy(self) -> bool:
        """Whether a chat is open."""
        return any(project.chats for project in self._projects.values())

    async def answer(self, payload: Json, folder: Path, env_file: str = "") -> Json:
        """`folder` is where the agent ran the client. `env_file` is Claude Code's CLAUDE_ENV_FILE."""
        if not text_at(payload, "hook_event_name") or not (events := self._host.read(payload)):
            return self._host.no_objection(payload)
        places = replace(Places.find(folder / self._host.project(payload)), matcha_home=self._matcha_home)
        if (project := self._projects.get(places)) is None:
            project = self._projects[places] = _Project(places)
        project.refresh()
        session_id = events[0].chat.session_id
        chat = project.chats.pop(session_id, None) or HostedChat(project.system, self._name, session_id)
        project.chats[session_id] = chat
        if len(project.chats) > MAX_CHATS:
            await project.chats.pop(next(iter(project.chats))).aclose()
        try:
            return await chat.answer(payload, events, env_file)
        finally:
            # Now, so that `matcha hooks runs` has them as soon as the agent has its answer.
            project.system.runs.close()
            if events[0].name is EventName.SESSION_END:
                project.chats.pop(session_id, None)
                await chat.aclose()

    async def aclose(self) -> None:
        for project in self._projects.values():
            for chat in project.chats.values():
                await chat.aclose()
            await project.system.aclose()
