"""When a chat's checkpoints are taken: before a turn's first call that can change files, and at its end.

A step between the two only reads the clock.
"""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hooks_core.domain.bus import Bus
from hooks_core.domain.facts import HookFinished, Notice
from hooks_core.records import kinds
from hooks_core.support.errors import MatchaError
from hooks_core.support.places import Places
from hooks_core.support.threads import in_daemon_thread
from matcha_tui.agent.chat.conversation import Conversation

if TYPE_CHECKING:
    from matcha_tui.agent.chat.checkpoints.keeper import CheckpointKeeper
    from matcha_tui.agent.chat.checkpoints.store import Activity

T = TypeVar("T")
_PREPARE_AFTER_SECONDS = 0.5
_SAVE_EVERY_SECONDS = 1
_CLOCK_SLACK = 0.02
"""Files get their times from a coarser clock."""


class Checkpoints:
    def __init__(self, places: Places, bus: Bus, conversation: Conversation, *, enabled: bool) -> None:
        self.enabled = enabled
        self._places, self._bus, self._conversation = places, bus, conversation
        self._keeper: CheckpointKeeper | None = None
        self._lock, self._stopped, self._beginning = threading.Lock(), threading.Event(), asyncio.Lock()
        self._is_open = False
        self._spans: list[list[float]] = []
        self._named: dict[str, None] = {}
        self._told: set[str] = set()

    def use(self, work: Callable[["CheckpointKeeper"], T]) -> "asyncio.Future[T]":
        """Do `work` on a thread, to its end even if the wait is cancelled. Raises MatchaError."""

        def run() -> T:
            import sqlite3

            from matcha_tui.agent.chat.checkpoints.keeper import CheckpointKeeper

            try:
                with self._lock:
                    if self._stopped.is_set():
                        raise InterruptedError
                    chat = self._conversation.session_id
                    self._keeper = self._keeper or CheckpointKeeper(self._places, chat, self._stopped)
                    return work(self._keeper)
            except (OSError, sqlite3.Error) as error:
                folder = self._places.short(self._places.checkpoints)
                raise MatchaError(f"Checkpoints in {folder} cannot be used: {error}.") from error

        return in_daemon_thread(run)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        self._spans, self._named = [], {}
        upkeep = asyncio.create_task(self._keep_up())
        with self._bus.subscribe(HookFinished) as finished:
            try:
                yield
            finally:
                upkeep.cancel()
                if self._is_open:
                    self._is_open, has_run = False, bool(self._spans)
                    runs = [fact.run for fact in finished.take() if isinstance(fact, HookFinished)]
                    self._spans += [[run.started_at, run.started_at + run.duration_ms / 1000] for run in runs]
                    activity = self._activity()
                    # After Esc during the first scan no call has run, and the next look closes it.
                    with suppress(asyncio.CancelledError):
                        if has_run:
                            await self._try(lambda keeper: keeper.end(activity))

    @asynccontextmanager
    async def changing(self, file: Path | None, *, goes_on: bool = False) -> AsyncIterator[None]:
        """Around a call that can change files. `file` is a file tool's; a background job `goes_on`."""
        async with self._beginning:
            if self.enabled and not self._is_open:
                id, self._is_open = os.urandom(8).hex(), True
                self._conversation.add_record(kinds.CheckpointRecord(id))
                await self._try(lambda keeper: keeper.begin(id))
        span = [time.time(), float("inf")]
        self._spans.append(span)
        paths = []
        if file and (path := os.path.realpath(file)) not in self._named:
            self._named[path], paths = None, [path]
        if self.enabled and (paths or len(self._spans) == 1):
            activity = self._activity()
            await self._try(lambda keeper: keeper.include(paths, activity))
        try:
            yield
        finally:
            span[1] = span[1] if goes_on else time.time()

    def close(self) -> None:
        self._stopped.set()
        if self._keeper:
            with self._lock:  # a scan sees the flag; putting files back must end first
                self._keeper.close()
                self._keeper = None

    async def _keep_up(self) -> None:
        """Scan while the model thinks, once its request is out. Then save what a kill would lose."""
        await asyncio.sleep(_PREPARE_AFTER_SECONDS)
        async with self._beginning:
            if self.enabled and not self._is_open:
                with suppress(MatchaError):  # the first change says it, if there is one
                    await self.use(lambda keeper: keeper.prepare())
        while self.enabled:
            if self._is_open:
                await self._save_activity()
            await asyncio.sleep(_SAVE_EVERY_SECONDS)

    async def _save_activity(self) -> None:
        activity, chat = self._activity(), self._conversation.session_id
        await self._try(lambda keeper: keeper.store.set_activity(chat, activity))

    def _activity(self) -> "Activity":
        from matcha_tui.agent.chat.checkpoints.store import Activity

        soon = time.time() + 2 * _SAVE_EVERY_SECONDS
        spans = [(start - _CLOCK_SLACK, min(end, soon) + _CLOCK_SLACK) for start, end in self._spans]
        return Activity(spans, list(self._named))

    async def _try(self, work: Callable[["CheckpointKeeper"], None]) -> None:
        """The turn goes on whatever fails here, but the user hears of it once."""
        try:
            await self.use(work)
            why = self._keeper and self._keeper.why_unscanned
            warning = why and f"/undo covers only the file tools' changes, not the shell's: {why}."
        except MatchaError as error:
            warning = f"{error} /undo may not cover this turn."
        if warning and warning not in self._told:
            self._told.add(warning)
            self._bus.publish(Notice(warning, "warning"))
