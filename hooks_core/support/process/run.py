"""Running one program in its own process group, with bounded output and no way to hang."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.process.pipes import STREAM_LIMIT, Capture, Feed

KILL_AFTER_SECONDS = 0.5
# Most hooks end within this time and say less than a pipe holds, so their pipes need no listener.
_LISTEN_AFTER_SECONDS = 0.03


@lazy_dataclass(frozen=True)
class Finished:
    exit_code: int
    """Negative if a signal ended it."""
    stdout: str
    stderr: str
    timed_out: bool = False
    is_stdout_cut: bool = False


@lazy_dataclass()
class RunControl:
    """How to listen to a process that is running, give it longer, or leave it behind."""

    on_stdout: Callable[[bytes], None] | None = None
    timeout: float | None = None
    """Set while it runs, this extends the timeout that it started with."""
    is_released: bool = False
    """A cancellation then leaves it running until its timeout, even after Matcha has exited."""


async def run_process(
    argv: Sequence[str],
    *,
    folder: Path,
    env: Mapping[str, str] | Mapping[bytes, bytes],
    stdin: Callable[[], bytes] = bytes,
    timeout: float | None = None,
    limit: int = STREAM_LIMIT,
    control: RunControl | None = None,
) -> Finished:
    """Run until the process exits, even if a child that it left behind still holds its pipes.

    `stdin` is called once the process has started, so that making the input overlaps its start-up.
    A timeout or cancellation ends the whole group. A failed start raises OSError or ValueError.
    """
    loop = asyncio.get_running_loop()
    process, (to_stdin, from_stdout, from_stderr) = _start(argv, folder, env)
    feed = Feed(loop, to_stdin)
    control, began = control or RunControl(), loop.time()
    stdout, stderr = (
        Capture(loop, from_stdout, control.on_stdout, limit),
        Capture(loop, from_stderr, None, limit),
    )
    exited = Exit(loop, process)
    listening = loop.call_later(_LISTEN_AFTER_SECONDS, _listen, stdout, stderr)
    try:
        feed.send(stdin())
        timed_out = not await exited.within(timeout)
        if timed_out and control.timeout:
            timed_out = not await exited.within(began + control.timeout - loop.time())
    finally:
        seconds_left = began + (control.timeout or timeout or 0) - loop.time()
        is_kept = control.is_released and _hand_over(process, seconds_left, feed, stdout, stderr)
        feed.close()
        try:
            if process.returncode is None and not is_kept:
                await end_group(process.pid, exited.within)
        finally:
            listening.cancel()
            texts = stdout.finish(), stderr.finish()
    exit_code = -signal.SIGKILL if process.returncode is None else process.returncode
    return Finished(exit_code, *texts, timed_out, is_stdout_cut=stdout.dropped > 0)


def _hand_over(process: subprocess.Popen[bytes], seconds: float, feed: Feed, *captures: Capture) -> bool:
    """Leave the process to a keeper. Without one, its next write to a pipe would kill it."""
    import tempfile

    if process.returncode is not None or seconds <= 0:
        return False
    ends = [feed.descriptor, *(capture.descriptor for capture in captures)]
    keeper = [sys.executable, "-I", "-S", str(Path(__file__).with_name("outliving.py"))]
    try:
        with tempfile.TemporaryFile() as unsent:
            unsent.write(feed.unsent)
            unsent.seek(0)
            subprocess.run(
                [*keeper, *map(str, (process.pid, seconds, *ends))],
                stdin=unsent,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[end for end in ends if end >= 0],
                cwd="/",
                start_new_session=True,
                check=True,
            )
    except (OSError, subprocess.CalledProcessError):
        return False
    for capture in captures:
        capture.close()
    return True


def _listen(*captures: Capture) -> None:
    for capture in captures:
        capture.listen()


def _start(
    argv: Sequence[str], folder: Path, env: Mapping[str, str] | Mapping[bytes, bytes]
) -> tuple[subprocess.Popen[bytes], tuple[int, int, int]]:
    ends: list[int] = []
    try:
        for _ in range(3):
            ends += os.pipe()
        process = subprocess.Popen(
            argv,
            cwd=folder,
            env=env,
            stdin=ends[0],
            stdout=ends[3],
            stderr=ends[5],
            start_new_session=True,
        )
    except BaseException:
        for end in ends:
            os.close(end)
        raise
    for theirs in (ends[0], ends[3], ends[5]):
        os.close(theirs)
    return process, (ends[1], ends[2], ends[4])


async def end_group(leader: int, exits_within: Callable[[float], Awaitable[bool]]) -> None:
    """TERM to the group, then KILL after a grace. `exits_within` waits for the leader."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + KILL_AFTER_SECONDS
    signal_group(leader, signal.SIGTERM)
    try:
        await exits_within(KILL_AFTER_SECONDS)
        # Its children get the rest of the grace; nothing announces that a group is empty.
        while loop.time() < deadline and signal_group(leader, 0):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    finally:
        signal_group(leader, signal.SIGKILL)
    await exits_within(KILL_AFTER_SECONDS)


def signal_group(leader: int, number: int) -> bool:
    try:
        os.killpg(leader, number)
    except OSError:
        return False
    return True


class Exit:
    """Reaps the process when it ends. asyncio's own way costs a thread a run on Python 3.11."""

    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        process: subprocess.Popen[bytes],
        on_exit: Callable[[], None] = lambda: None,
    ) -> None:
        self._loop, self._process, self._on_exit = loop, process, on_exit
        self._waiter: asyncio.Future[None] | None = None
        try:
            descriptor = os.pidfd_open(process.pid)
        except (AttributeError, OSError):  # macOS, or an old kernel
            threading.Thread(target=self._wait_in_thread, daemon=True).start()
        else:
            loop.add_reader(descriptor, self._reap, descriptor)

    async def within(self, seconds: float | None) -> bool:
        if self._process.returncode is None:
            self._waiter = self._loop.create_future()
            timer = None if seconds is None else self._loop.call_later(seconds, self._wake)
            try:
                await self._waiter
            finally:
                if timer:
                    timer.cancel()
        return self._process.poll() is not None

    def _reap(self, descriptor: int) -> None:
        self._loop.remove_reader(descriptor)
        os.close(descriptor)
        self._process.wait()
        self._ended()

    def _wait_in_thread(self) -> None:
        self._process.wait()
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._ended)

    def _ended(self) -> None:
        self._wake()
        self._on_exit()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)
