"""A program that may outlive the call that started it, together with what it starts."""

import asyncio
import os
import select
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hooks_core.support.process.run import KILL_AFTER_SECONDS, Exit, signal_group

_FIRST_LOOK_SECONDS, _LATER_LOOK_SECONDS = 0.01, 0.5


class Running(ABC):
    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[int] = loop.create_future()
        """The program's exit code; negative if a signal ended it. Wait with `asyncio.wait`."""
        self.gone: asyncio.Future[None] = loop.create_future()
        """What it started has ended too."""
        self.refusals: list[tuple[str, str]] = []
        """Each a path that a sandbox kept it from, and why."""
        self.has_detached = False
        """It started a daemon that `signal` does not reach."""

    @abstractmethod
    def signal(self, number: int) -> None: ...

    def tie_to_matcha(self) -> None:  # noqa: B027
        """Have it end even if Matcha is killed. What is in a sandbox does anyway."""

    async def ends_within(self, seconds: float | None) -> bool:
        """Whether it does, with all that it started."""
        both: list[asyncio.Future[Any]] = [self.exited, self.gone]
        return not (await asyncio.wait(both, timeout=seconds))[1]

    async def stop(self) -> None:
        """TERM, then KILL after a grace."""
        try:
            if not self.gone.done():
                self.signal(signal.SIGTERM)
                await asyncio.wait([self.gone], timeout=KILL_AFTER_SECONDS)
        finally:
            if not self.gone.done():
                self.signal(signal.SIGKILL)
        await self.ends_within(KILL_AFTER_SECONDS)


class ProcessGroup(Running):
    def __init__(
        self, argv: Sequence[str], folder: Path, env: Mapping[str, str], streams: tuple[int, int]
    ) -> None:
        """Raises OSError or ValueError. `streams` take its output and errors, and stay the caller's."""
        super().__init__()
        self._loop = asyncio.get_running_loop()
        # All that it starts inherits one end of this pipe, so a daemon that leaves the group is noticed.
        self._lifeline, theirs = os.pipe()
        try:
            self._process = subprocess.Popen(
                argv,
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=streams[0],
                stderr=streams[1],
                pass_fds=[theirs],
                start_new_session=True,
            )
        except BaseException:
            os.close(self._lifeline)
            raise
        finally:
            os.close(theirs)
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._pause = _FIRST_LOOK_SECONDS
        Exit(self._loop, self._process, self._on_exit)

    def signal(self, number: int) -> None:
        signal_group(self._process.pid, number)
        self._pause = _FIRST_LOOK_SECONDS
        if self._timer and not self.gone.done():
            self._timer.cancel()
            self._look()

    def tie_to_matcha(self) -> None:
        with suppress(OSError):
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", f"read _; kill -KILL -{self._process.pid}"],
                cwd="/",
                env={},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def _on_exit(self) -> None:
        self._look()
        self.exited.set_result(self._process.returncode)

    def _look(self) -> None:
        """Nothing announces that a group is empty."""
        is_held = not _is_closed(self._lifeline)
        is_early = self._pause < 8 * _FIRST_LOOK_SECONDS  # git's clean-up detaches, and is done at once
        if _has_members(self._process.pid) or (is_held and is_early):
            self._timer = self._loop.call_later(self._pause, self._look)
            self._pause = min(2 * self._pause, _LATER_LOOK_SECONDS)
            return
        self.has_detached = is_held
        os.close(self._lifeline)
        if self._watchdog:
            self._watchdog.kill()
            self._watchdog.communicate()
        self.gone.set_result(None)


def _is_closed(pipe: int) -> bool:
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    return any(events & select.POLLHUP for _, events in poll.poll(0))


def _has_members(group: int) -> bool:
    """Zombies do not count: in a container, often nothing reaps them."""
    if not signal_group(group, 0):
        return False
    listed = list(Path("/proc").glob("[0-9]*"))
    for process in listed:
        with suppress(OSError):
            if os.getpgid(int(process.name)) == group and b") Z " not in (process / "stat").read_bytes():
                return True
    return not listed
