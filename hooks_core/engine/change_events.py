"""The two events that come from outside the loop: ConfigChange and FileChanged."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from pathlib import Path

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import Chat, Event, EventName
from hooks_core.domain.facts import Notice
from hooks_core.domain.matching import watched_names
from hooks_core.domain.verdict import Verdict
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.live.notices import reload_and_tell
from hooks_core.support.fingerprints import Stamp, stamp
from hooks_core.support.text import is_path

POLL_SECONDS = 0.5
# A hook that uses tools fires events of its own, which must not wait for it.
_announcing = ContextVar("announcing", default=False)


class ChangeEvents:
    """Changes are announced before the next event of any kind, and soon in an idle chat."""

    def __init__(self, catalog: Catalog, bus: Bus, dispatch: Callable[[Event], Awaitable[Verdict]]) -> None:
        self._catalog, self._bus, self._dispatch = catalog, bus, dispatch
        self._reminders: list[str] = []
        self._chat: Chat | None = None
        self._asked_for: tuple[Path, ...] = ()
        self._stamps: dict[Path, Stamp] = {}
        self._lock = asyncio.Lock()

    async def before(self, event: Event) -> None:
        self._chat = self._chat if event.agent.id and self._chat else event.chat
        await self._announce(self._chat)

    def after(self, verdict: Verdict) -> None:
        """A hook's `watchPaths` replaces the paths that hooks asked for before."""
        if verdict.watch_paths is not None:
            self._asked_for = tuple(self._catalog.places.launch / path for path in verdict.watch_paths)
            self._stamps = {path: stamp(path) for path in self._asked_for} | self._stamps

    def take_reminders(self) -> list[str]:
        taken, self._reminders = self._reminders, []
        return taken

    async def keep_announcing(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if self._chat:
                await self._announce(self._chat)

    async def _announce(self, chat: Chat) -> None:
        waiting = self._catalog.holds.waiting
        is_due = waiting or self._lock.locked() or self._catalog.for_event(EventName.FILE_CHANGED)
        if not is_due or _announcing.get():
            return
        async with self._lock:
            token = _announcing.set(True)
            try:
                for path, source in list(waiting.items()):
                    await self._config_change(path, source, chat)
                await self._file_changes(chat)
            finally:
                _announcing.reset(token)

    async def _config_change(self, path: Path, source: str, chat: Chat) -> None:
        catalog, seen = self._catalog, stamp(path)
        event = Event(EventName.CONFIG_CHANGE, subject=source, details={"file_path": str(path)}, chat=chat)
        verdict = await self._dispatch(event)
        if stamp(path) != seen:  # the hooks have yet to see this
            return
        catalog.holds.waiting.pop(path, None)
        if verdict.blocked and source != "policy_settings":
            kept = f"A ConfigChange hook blocked the change to {catalog.places.short(path)}"
            self._bus.publish(
                Notice(f"{kept}, so its hooks, guards and skills stay as they were.", "warning")
            )
        else:
            catalog.holds.release(path)
            reload_and_tell(catalog, self._bus)

    async def _file_changes(self, chat: Chat) -> None:
        hooks = [hook for hook in self._catalog.for_event(EventName.FILE_CHANGED) if hook.runs]
        names = [name for hook in hooks for name in watched_names(hook.matcher) if is_path(name)]
        named = [self._catalog.places.launch / name for name in names]
        before, self._stamps = self._stamps, {path: stamp(path) for path in (*named, *self._asked_for)}
        for path, now in list(self._stamps.items()):
            if (old := before.get(path, now)) != now:
                details = {"event": "add" if old is None else "unlink" if now is None else "change"}
                verdict = await self._dispatch(
                    Event(
                        EventName.FILE_CHANGED,
                        subject=str(path),
                        details=details,
                        chat=chat,
                        changed_files=(path,),
                    )
                )
                self._reminders += verdict.reminders
                self.after(verdict)
