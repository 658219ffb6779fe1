"""Turns that no message starts: for an async hook's reminder, or for a background job's end."""

from collections.abc import Awaitable, Callable

from hooks_core.domain.facts import Notice, WakeRequested
from hooks_core.system import HookSystem
from matcha_tui.agent.facts import Ending
from matcha_tui.agent.session.turns import MainAgent
from matcha_tui.agent.session.work_queue import WorkQueue
from matcha_tui.agent.tools.shell.jobs import BackgroundJobs


class Wakes:
    def __init__(
        self,
        hooks: HookSystem,
        jobs: BackgroundJobs,
        work: WorkQueue,
        agent: Callable[[], MainAgent],
        go_on: Callable[[], Awaitable[Ending]],
    ) -> None:
        self._hooks, self._jobs, self._work = hooks, jobs, work
        self._agent, self._go_on = agent, go_on
        self._since_message = 0

    def note_message(self) -> None:
        self._since_message = 0

    async def on_request(self) -> None:
        with self._hooks.bus.subscribe(WakeRequested) as requests:
            async for _ in requests:
                await self._work.run(self._wake)

    async def until_quiet(self) -> Ending:
        ending = Ending.FINISHED
        while ending is Ending.FINISHED and (
            await self._jobs.wait_for_news() or await self._hooks.wait_for_wake()
        ):
            ending = await self._work.run(self._wake)
        return ending

    async def _wake(self) -> Ending:
        """Start a turn for the news, unless a running turn has taken it."""
        agent = self._agent()
        from_hooks = self._hooks.take_reminders()
        if not (reminders := from_hooks + self._jobs.take_news()):
            return Ending.FINISHED
        agent.actor.conversation.reminders += reminders
        self._since_message += 1
        if agent.can_go_on and self._since_message <= self._hooks.catalog.settings.max_continuations:
            return await self._go_on()
        what = "An async hook's reminder" if from_hooks else "The news of that job"
        self._hooks.bus.publish(Notice(f"{what} waits for your next message."))
        return Ending.FINISHED
