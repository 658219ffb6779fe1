"""Async and `notify` hooks, which run off the critical path."""

import asyncio
from collections.abc import Coroutine

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import Event
from hooks_core.domain.facts import WakeRequested
from hooks_core.domain.hook import Hook
from hooks_core.engine.runner import Attempt, Runner
from hooks_core.engine.selection import Selection
from hooks_core.handlers.context import Handled
from hooks_core.support.process.run import RunControl

MAX_AT_ONCE = 32
GRACE_SECONDS = 2
# A notification at the end of a headless run is the point of having one, and mail is slow.
NOTIFY_GRACE_SECONDS = 10


class Background:
    def __init__(self, runner: Runner, bus: Bus) -> None:
        self._runner, self._bus = runner, bus
        self._tasks: dict[asyncio.Task[None], tuple[Hook, RunControl]] = {}
        self._slots = asyncio.Semaphore(MAX_AT_ONCE)
        self._reminders: dict[str, list[str]] = {}
        self._wants_wake = False
        runner.on_async = self._adopt

    def start(self, selection: Selection, event: Event) -> None:
        control = RunControl()
        self._track(self._run(selection, event, control), selection.hook, control)

    def take_reminders(self, agent_id: str) -> list[str]:
        self._wants_wake &= bool(agent_id)
        return self._reminders.pop(agent_id, [])

    async def wait(self, seconds: float | None = None) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)

    async def wait_for_wake(self) -> bool:
        """True once a hook wants the model woken; False once none is running that could."""
        while not self._wants_wake:
            if not (able := [task for task, (hook, _) in self._tasks.items() if hook.may_wake]):
                return False
            await asyncio.wait(able, return_when=asyncio.FIRST_COMPLETED)
        return True

    async def aclose(self) -> None:
        """A command that is still running lives on, until its timeout."""
        for _ in self._tasks:
            self._slots.release()  # those in the queue must start now or never
        try:
            await self.wait(GRACE_SECONDS)
            if sending := [task for task, (hook, _) in self._tasks.items() if hook.type == "notify"]:
                await asyncio.wait(sending, timeout=NOTIFY_GRACE_SECONDS - GRACE_SECONDS)
        finally:
            for task, (hook, control) in self._tasks.items():
                control.is_released = hook.type == "command"
                task.cancel()
            await self.wait()

    def _track(self, work: Coroutine[None, None, None], hook: Hook, control: RunControl) -> None:
        task = asyncio.create_task(work)
        self._tasks[task] = hook, control
        task.add_done_callback(self._tasks.pop)

    def _adopt(self, hook: Hook, event: Event, control: RunControl, running: asyncio.Task[Handled]) -> None:
        async def finish() -> None:
            self._record(await self._runner.attempt(hook, event, control, running), event)

        self._track(finish(), hook, control)

    async def _run(self, selection: Selection, event: Event, control: RunControl) -> None:
        async with self._slots:
            attempt = self._runner.attempt_now(selection, event)
            self._record(attempt or await self._runner.attempt(selection.hook, event, control), event)

    def _record(self, attempt: Attempt, event: Event) -> None:
        answer = self._runner.record(attempt, event).answer
        if answer.reminder:
            self._reminders.setdefault("" if answer.wakes else event.agent.id, []).append(answer.reminder)
            if answer.wakes:
                self._wants_wake = True
                self._bus.publish(WakeRequested())
