"""Commands that go on after their call: those run in the background, and what others leave running."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import field

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import Notice, WakeRequested
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.masking import redact
from hooks_core.support.process.lasting import Running
from hooks_core.support.text import count, one_line
from matcha_tui.agent.facts import StatusChanged
from matcha_tui.agent.tools.shell.output import ShellOutput

HEADLESS_WAIT_SECONDS = 120
"""For a job with no `timeout`, which may be a server that never ends."""
DETACHED = "It started a daemon, which is no job and goes on after Matcha ends"


def shell_code(running: Running) -> int:
    """A signal counts as 128 and its number, as it would in the user's own shell."""
    code = running.exited.result() if running.exited.done() else -9
    return code if code >= 0 else 128 - code


@lazy_dataclass(eq=False)
class BackgroundJob:
    id: str
    command: str
    running: Running
    output: ShellOutput
    is_wanted: bool
    """The model asked for a job, and so waits for its end. Otherwise a command left it behind."""
    seconds: float | None
    is_stopped: bool = False
    """By someone who says so."""
    watcher: asyncio.Task[None] = field(init=False)

    @property
    def title(self) -> str:
        return f"{self.id} ({one_line(redact(self.command), 60)})"


class BackgroundJobs:
    def __init__(self, bus: Bus, keeping_guards: Callable[[str], AbstractContextManager[None]]) -> None:
        self._bus, self._keeping_guards = bus, keeping_guards
        self.running: dict[str, BackgroundJob] = {}
        self.news: list[str] = []
        """For the model's next request."""
        self._has_wanted_news = False
        self._numbers = itertools.count(1)

    def adopt(
        self, call: ToolCall, running: Running, output: ShellOutput, *, is_wanted: bool, seconds: float | None
    ) -> BackgroundJob:
        command = call.input["command"]
        job = BackgroundJob(str(next(self._numbers)), command, running, output, is_wanted, seconds)
        output.keep_in_file()
        running.tie_to_matcha()
        job.watcher = asyncio.create_task(self._watch(job, is_sandboxed=call.sandboxed))
        self.running[job.id] = job
        self._bus.publish(StatusChanged())
        return job

    def take_news(self) -> list[str]:
        news, self.news, self._has_wanted_news = self.news, [], False
        return news

    async def _watch(self, job: BackgroundJob, *, is_sandboxed: bool) -> None:
        running = job.running
        with nullcontext() if is_sandboxed else self._keeping_guards(f"job {job.title}"):
            if late := not await running.ends_within(job.seconds):
                await running.stop()
        job.output.end_call()
        del self.running[job.id]
        self._bus.publish(StatusChanged())
        if job.is_stopped:
            return
        code = shell_code(running) if job.is_wanted else 0
        how = f"ended with exit code {code}" if job.is_wanted else "has ended"
        how = f"was ended at its timeout of {job.seconds:g} s" if late else how
        how += f". {DETACHED}" if running.has_detached else ""
        refused = "".join(f"\nThe sandbox refused {path}: {why}" for path, why in running.refusals if code)
        self._bus.publish(Notice(f"Job {job.title} {how}.{refused}", "warning" if code else "info"))
        lines = "" if job.output.is_for_hooks else job.output.last_lines
        tail = f"\nIts last lines:\n{lines}" if lines else ""
        self.news.append(f"Background job {job.title} {how}. {job.output.whereabouts}{refused}{tail}")
        if job.is_wanted:
            self._has_wanted_news = True
            self._bus.publish(WakeRequested())

    async def stop(self, *jobs: BackgroundJob) -> None:
        for job in jobs:
            job.is_stopped = True
        await asyncio.gather(*(job.running.stop() for job in jobs))
        if jobs:
            await asyncio.wait([job.watcher for job in jobs], timeout=1)

    async def wait_for_news(self) -> bool:
        """Until a job that the model waits for has ended. False if none is left, or none ends in time."""
        wanted = [job for job in self.running.values() if job.is_wanted]
        if wanted and not self._has_wanted_news:
            seconds = max(job.seconds + 2 if job.seconds else HEADLESS_WAIT_SECONDS for job in wanted)
            titles = ", ".join(job.title for job in wanted)
            self._bus.publish(Notice(f"Waiting up to {seconds:.0f} s for job {titles}."))
            watchers = [job.watcher for job in wanted]
            await asyncio.wait(watchers, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        return self._has_wanted_news

    async def stop_all(self) -> str:
        """Returns what to tell the user and the model; empty if nothing was running."""
        jobs = list(self.running.values())
        await self.stop(*jobs)
        titles = ", ".join(job.title for job in jobs)
        return titles and f"Stopped {count(len(jobs), 'background job')} on leaving: {titles}."
