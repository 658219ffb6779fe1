"""The session does one thing at a time. The rest wait in order, and Esc ends them all."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.agent.facts import Ending

Work = Callable[[], Coroutine[Any, Any, Ending]]
Steer = Callable[[], Coroutine[Any, Any, bool]]
"""Adds a message to the running turn. False if a hook blocked it."""


@lazy_dataclass(eq=False)
class _Job:
    text: str
    steer: Steer | None
    ending: Ending = Ending.INTERRUPTED
    """How it ended, if it leaves the queue before its turn."""


class WorkQueue:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._turn = asyncio.Lock()
        self._waiting: list[_Job] = []
        self._running: asyncio.Task[Ending] | None = None

    @property
    def busy(self) -> bool:
        return bool(self._waiting) or (self._running is not None and not self._running.done())

    @property
    def queued(self) -> list[str]:
        return [job.text for job in self._waiting if job.text]

    async def run(self, work: Work, text: str = "", steer: Steer | None = None) -> Ending:
        """Do `work` once the earlier jobs are done. `text` is what the user typed for it."""
        job, has_to_wait = _Job(text, steer), self._turn.locked()
        self._waiting.append(job)
        if has_to_wait:
            self._on_change()
        try:
            async with self._turn:
                if job not in self._waiting:  # it was dropped, or joined an earlier turn
                    return job.ending
                self._waiting.remove(job)
                if has_to_wait:
                    self._on_change()
                return await self._finish(asyncio.create_task(work()))
        finally:
            if job in self._waiting:
                self._waiting.remove(job)
            self._on_change()

    async def _finish(self, task: asyncio.Task[Ending]) -> Ending:
        """The work is a task of its own, so that cancelling it does not cancel the caller."""
        self._running = task
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            task.cancel()
            await asyncio.wait([task])
            raise
        return Ending.INTERRUPTED if task.cancelled() else task.result()

    async def steer(self) -> bool:
        """Let the messages at the head of the queue join the running turn. True if any did."""
        has_joined = False
        while self._waiting and (job := self._waiting[0]).steer:
            # It stays in the queue while its hooks run, so that it is in view and Esc gives it back.
            is_admitted = await job.steer()
            job.ending = Ending.FINISHED if is_admitted else Ending.BLOCKED
            has_joined |= is_admitted
            if job in self._waiting:
                self._waiting.remove(job)
            self._on_change()
        return has_joined

    def interrupt(self) -> list[str]:
        """Cancel the running job and drop the waiting ones. Returns what was typed for those."""
        dropped = self.queued
        self._waiting.clear()
        if self._running:
            self._running.cancel()
        return dropped

    async def idle(self) -> None:
        async with self._turn:
            pass
