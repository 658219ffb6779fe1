"""When a chat's checkpoints are taken: before a turn's first call that can change files, and at its end.

The pauses between its calls get a look too. A step that follows another at once only reads the clock.
"""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hooks_core.domain.bus import Bus, Subscription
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
_KEEP_UP_SECONDS = 0.25
_AHEAD_SECONDS = 2
"""After a kill, a call counts as having run this much longer than was last saved."""
_PAUSE_SECONDS = 0.05
"""Nobody saves a file in less."""


class Checkpoints:
    def __init__(self, places: Places, bus: Bus, conversation: Conversation, *, enabled: bool) -> None:
        self.enabled = enabled
        self._places, self._bus, self._conversation = places, bus, conversation
        self._keeper: CheckpointKeeper | None = None
        self._lock, self._stopped, self._in_order = threading.Lock(), threading.Event(), asyncio.Lock()
        self._turn_id = ""
        """Empty between turns, and if checkpoints are off."""
        self._open_id = ""
        self._spans: list[tuple[float, float]] = []
        """When this turn's finished calls and hooks ran."""
        self._running: list[float] = []
        """When each call that is under way began."""
        self._last_call = 0.0
        """When one last began or ended in this turn."""
        self._hook_runs: Subscription
        self._has_looked = False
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
        if not self.enabled:
            yield
            return
        self._turn_id, self._spans, self._last_call = os.urandom(8).hex(), [], 0
        upkeep = asyncio.create_task(self._keep_up())
        with self._bus.subscribe(HookFinished) as self._hook_runs:
            try:
                yield
            finally:
                upkeep.cancel()
                was_open, self._open_id, self._turn_id = self._open_id, "", ""
                # After Esc during the first scan no call has run, and the next look closes it.
                if was_open and self._last_call:
                    with suppress(asyncio.CancelledError):
                        await self._with_activity(lambda keeper, activity: keeper.end(activity))

    async def split(self) -> None:
        """A message has joined the turn, and /rewind can go back to it."""
        if self._open_id:
            await self._with_activity(lambda keeper, activity: keeper.end(activity))
            await self._begin([])

    @asynccontextmanager
    async def changing(self, file: Path | None) -> AsyncIterator[None]:
        """Around a call that can change files. `file` is a file tool's.

        A job's later changes cannot be told from the user's, so an undo asks about them.
        """
        if not self._turn_id:  # an agent hook may make calls between turns
            yield
            return
        named = [os.path.realpath(file)] if file else []
        async with self._in_order:
            if is_first := not self._open_id:
                await self._begin(named)
        needs_look = not is_first and (self._is_pausing or any(path not in self._named for path in named))
        self._last_call = began = time.time()
        self._running.append(began)
        self._named |= dict.fromkeys(named)
        try:
            if needs_look:
                await self._with_activity(lambda keeper, activity: keeper.catch_up(activity))
            yield
        finally:
            self._last_call, self._has_looked = time.time(), False
            self._running.remove(began)
            self._spans.append((began, self._last_call))

    async def _begin(self, named: list[str]) -> None:
        self._named = dict.fromkeys(named)
        id = self._open_id = f"{self._turn_id}.{os.urandom(4).hex()}"
        self._conversation.add_record(kinds.CheckpointRecord(id))
        await self._try(lambda keeper: keeper.begin(id, named, _AHEAD_SECONDS))

    @property
    def _is_pausing(self) -> bool:
        return not self._running and 0 < self._last_call < time.time() - _PAUSE_SECONDS

    def close(self) -> None:
        self._stopped.set()
        if self._keeper:
            with self._lock:  # a scan sees the flag; putting files back must end first
                self._keeper.close()
                self._keeper = None

    async def _keep_up(self) -> None:
        """Scan while the model thinks, once its request is out. Then save what a kill would lose."""
        await asyncio.sleep(_PREPARE_AFTER_SECONDS)
        async with self._in_order:
            if not self._open_id:
                with suppress(MatchaError):  # the first change says it, if there is one
                    await self.use(lambda keeper: keeper.prepare())
        chat = self._conversation.session_id
        while True:
            if self._last_call and not self._is_pausing:
                await self._with_activity(lambda keeper, activity: keeper.store.set_activity(chat, activity))
            elif self._last_call and not self._has_looked:
                self._has_looked = True
                await self._with_activity(lambda keeper, activity: keeper.catch_up(activity))
            await asyncio.sleep(_KEEP_UP_SECONDS)

    async def _with_activity(self, work: Callable[["CheckpointKeeper", "Activity"], None]) -> None:
        from matcha_tui.agent.chat.checkpoints.store import CLOCK_SLACK, Activity

        async with self._in_order:
            runs = [fact.run for fact in self._hook_runs.take() if isinstance(fact, HookFinished)]
            self._spans += [(run.started_at, run.started_at + run.duration_ms / 1000) for run in runs]
            self._spans = _joined(self._spans, 2 * CLOCK_SLACK)
            every = [*self._spans, *((began, time.time() + _AHEAD_SECONDS) for began in self._running)]
            spans = [(start - CLOCK_SLACK, end + CLOCK_SLACK) for start, end in every]
            activity = Activity(spans, list(self._named))
            await self._try(lambda keeper: work(keeper, activity))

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


def _joined(spans: list[tuple[float, float]], gap: float) -> list[tuple[float, float]]:
    """Those within `gap` of each other become one, or each save would grow with every hook run."""
    joined: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + gap:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
