"""A server's process: spoken to over its pipes, and ended with all its children.

The SDKs' own launchers do not tell why a process died, and leave its children running when it does.
"""

import asyncio
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, cast

from hooks_core.support.process.run import end_group, signal_group
from hooks_core.support.text import plain
from matcha_tui.agent.servers import ServerError

MESSAGE_LIMIT = 32 << 20
_STDERR_LIMIT = 2000
_GRACE_SECONDS = 0.5


class Program(asyncio.SubprocessProtocol):
    _transport: asyncio.SubprocessTransport

    def __init__(self) -> None:
        self.stdout = asyncio.StreamReader(limit=MESSAGE_LIMIT)
        self._stderr = bytearray()
        self._exited = asyncio.Event()

    @classmethod
    async def start(cls, argv: Sequence[str], folder: Path, env: Mapping[str, str]) -> Self:
        loop = asyncio.get_running_loop()
        try:
            _, program = await loop.subprocess_exec(cls, *argv, cwd=folder, env=env, start_new_session=True)
        except OSError as error:
            missing = isinstance(error, FileNotFoundError) and error.filename == argv[0]
            hint = (
                ' Put its arguments in "args".' if " " in argv[0] else " Install it, or give its full path."
            )
            raise ServerError(
                f"The program {argv[0]} was not found.{hint}"
                if missing
                else f"It could not be started: {error.strerror} ({error.filename or argv[0]})."
            ) from None
        return program

    @property
    def stderr_tail(self) -> str:
        return plain(self._stderr.decode(errors="replace")).strip()

    def write(self, data: bytes) -> None:
        if not (stdin := self._stdin).is_closing():
            stdin.write(data)

    def close(self) -> None:
        """Close its stdin, which tells a server to exit."""
        self._stdin.close()

    async def departure(self) -> ServerError:
        """Why its output has ended."""
        await self._exits_soon()
        code = self._transport.get_returncode()
        if code is None:
            return ServerError("It closed its output.")
        return ServerError(
            f"It exited with code {code}." if code >= 0 else f"It was ended by signal {-code}."
        )

    async def end(self) -> None:
        try:
            self.close()
            await self._exits_soon()
        finally:
            try:
                if not self._exited.is_set():
                    await end_group(self._transport.get_pid(), self._exits_soon)
            finally:
                self._transport.close()

    @property
    def _stdin(self) -> asyncio.WriteTransport:
        return cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    async def _exits_soon(self, seconds: float = _GRACE_SECONDS) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._exited.wait()
        return self._exited.is_set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        # The reader pauses the pipe when it is full, so a flood cannot fill the memory.
        self.stdout.set_transport(cast(asyncio.ReadTransport, self._transport.get_pipe_transport(1)))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            self.stdout.feed_data(data)
        else:
            self._stderr += data
            del self._stderr[:-_STDERR_LIMIT]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.stdout.feed_eof()

    def process_exited(self) -> None:
        self._exited.set()
        # A child that it left behind would hold the pipes open.
        signal_group(self._transport.get_pid(), signal.SIGKILL)
