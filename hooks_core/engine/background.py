"""Async and `notify` hooks, which run off the critical path."""

import asyncio

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import Event
from hooks_core.domain.facts import WakeRequested
from hooks_core.domain.hook import Hook
from hooks_core.engine.runner import Runner
from hooks_core.engine.selection import Selection

MAX_AT_ONCE = 32
GRACE_SECONDS = 2
# A notification at the end of a headless run is the point of having one, and mail is slow.
NOTIFY_GRACE_SECONDS = 10


class Background:
    def __init__(self, runner: Runner, bus: Bus) -> None:
        self._runner, self._bus = runner, bus
        self._tasks: dict[asyncio.Task[None], Hook] = {}
        self._slots = asyncio.Semaphore(MAX_AT_ONCE)
        self._reminders: dict[str, list[str]] = {}

    def start(self, selection: Selection, event: Event) -> None:
        task = asyncio.create_task(self._run(selection, event))
        self._tasks[task] = selection.hook
        task.add_done_callback(self._tasks.pop)

    def take_reminders(self, agent_id: str) -> list[str]:
        return self._reminders.pop(agent_id, [])

    async def wait(self, seconds: float | None = None) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)

    async def aclose(self) -> None:
        try:
            await self.wait(GRACE_SECONDS)
            if sending := [task for task, hook in self._tasks.items() if hook.type == "notify"]:
                await asyncio.wait(sending, timeout=NOTIFY_GRACE_SECONDS - GRACE_SECONDS)
        finally:
            for task in self._tasks:
                task.cancel()
            await self.wait()

    async def _run(self, selection: Selection, event: Event) -> None:
        async with self._slots:
            attempt = self._runner.attempt_now(selection, event) or await self._runner.attempt(
                selection.hook, event
            )
        answer = self._runner.record(attempt, event).answer
        if answer.reminder:
            self._reminders.setdefault("" if answer.wakes else event.agent.id, []).append(answer.reminder)
            if answer.wakes:
                self._bus.publish(WakeRequested())
