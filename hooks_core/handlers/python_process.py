"""Matcha's end of a Python hook's worker process."""

import asyncio
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hooks_core.support.fingerprints import Stamp, content, stamp
from hooks_core.support.process.pipes import STREAM_LIMIT
from hooks_core.support.process.run import signal_group
from hooks_core.support.text import Json

_PROGRAM = str(Path(__file__).with_name("python_worker.py"))
_CHUNK = 1 << 16
_EXIT_SECONDS = 0.5
_LOOK_SECONDS = 0.1
_PROMPT_MILLISECONDS = 1


class PythonWorker:
    """One function's process. It listens only during a call, so it is tied to no event loop."""

    def __init__(self, script: Path, function: str, folder: Path, env: Mapping[str, str]) -> None:
        """Raises OSError or ValueError if it cannot start."""
        self._script, self._digest, self._started = script, content(script).digest, time.time_ns()
        self._imported: dict[Path, Stamp] = {}
        self._is_usable = True
        self._channel, theirs = socket.socketpair()
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-u", _PROGRAM, script, function, str(theirs.fileno())],
                    cwd=folder,
                    env={"PYTHONIOENCODING": "utf-8:replace", **env},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            except BaseException:
                self._channel.close()
                raise
        self._pipes = [pipe for pipe in (self._process.stdout, self._process.stderr) if pipe]
        self._printed = {pipe.fileno(): bytearray() for pipe in self._pipes}
        for descriptor in (self._channel.fileno(), *self._printed):
            os.set_blocking(descriptor, False)
        self._readable = select.poll()
        self._readable.register(self._channel, select.POLLIN)

    @property
    def is_current(self) -> bool:
        """Whether it is alive, and the code that it holds is what the files hold."""
        return (
            self._is_usable
            and self._process.poll() is None
            and content(self._script).digest == self._digest
            and all(stamp(path) == seen for path, seen in self._imported.items())
        )

    async def call(self, request: bytes) -> Json:
        """The worker's reply. If this is cancelled, the process is killed."""
        self._is_usable = False
        try:
            with suppress(ConnectionError):
                await asyncio.get_running_loop().sock_sendall(self._channel, request)
                # Most functions answer sooner than the event loop could be asked to listen.
                line = self._channel.recv(_CHUNK) if self._readable.poll(_PROMPT_MILLISECONDS) else b""
                if line.endswith(b"\n") or (line := await self._read_line(line)):
                    return self._noted(json.loads(line))
            return {"failure": await self._cause_of_death()}
        finally:
            if not self._is_usable:
                self._kill()

    def take_printed(self) -> list[str]:
        """The end of what it has printed since this was last called: stdout, then stderr."""
        texts = []
        for descriptor, printed in self._printed.items():
            self._read_printed(descriptor)
            texts.append(printed.decode(errors="replace"))
            printed.clear()
        return texts

    def close(self) -> None:
        """Ask it to end, which runs the hook's exit handlers. `join` waits for that."""
        self._channel.close()

    async def join(self) -> None:
        try:
            await self._exit()
        finally:
            if self._process.poll() is None:
                self._kill()
            for pipe in self._pipes:
                pipe.close()

    async def _read_line(self, start: bytes) -> bytes:
        """Empty if the process has ended. A child that it forked may keep the socket open."""
        loop, line, readable = asyncio.get_running_loop(), bytearray(start), asyncio.Event()
        loop.add_reader(self._channel, readable.set)
        for descriptor in self._printed:
            loop.add_reader(descriptor, self._read_printed, descriptor, loop)
        try:
            while not line.endswith(b"\n"):
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_SECONDS):
                        await readable.wait()
                readable.clear()
                has_ended = self._process.poll() is not None
                if self._readable.poll(0):
                    line += (chunk := self._channel.recv(_CHUNK))
                    has_ended = not chunk
                if has_ended and not line.endswith(b"\n"):
                    return b""
            return bytes(line)
        finally:
            for descriptor in (self._channel.fileno(), *self._printed):
                loop.remove_reader(descriptor)

    def _noted(self, reply: Json) -> Json:
        # One that failed to load starts afresh next time, when a missing module may have appeared.
        self._is_usable = reply["loaded"]
        for path in map(Path, reply["files"]):
            # A file saved since the start may have been saved after it was imported.
            seen = stamp(path)
            self._imported[path] = None if seen and self._started < seen[0] <= time.time_ns() else seen
        return reply

    def _read_printed(self, descriptor: int, loop: asyncio.AbstractEventLoop | None = None) -> None:
        with suppress(BlockingIOError):
            printed = self._printed[descriptor]
            printed += (chunk := os.read(descriptor, _CHUNK))
            del printed[:-STREAM_LIMIT]
            if loop and not chunk:
                loop.remove_reader(descriptor)

    async def _cause_of_death(self) -> str:
        await self._exit()
        code = self._process.returncode or 0
        if code < 0:
            return f"It was ended by a signal: {signal.strsignal(-code)}."
        return f"Its process ended with exit code {code} before it answered."

    async def _exit(self) -> None:
        deadline = time.monotonic() + _EXIT_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.002)

    def _kill(self) -> None:
        signal_group(self._process.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)


class WorkerSlot:
    """Where one function's worker is kept. Calls take turns, so a function needs no locks of its own."""

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.worker: PythonWorker | None = None

    async def aclose(self) -> None:
        worker, self.worker = self.worker, None
        if worker:
            worker.close()
            await worker.join()
