"""Writing to a program's pipes and reading from them, without ever waiting."""

import asyncio
import os
from collections.abc import Callable

STREAM_LIMIT = 1 << 20
_CHUNK = 1 << 16


class Feed:
    """Writes stdin as fast as the process reads it. It need not read any."""

    def __init__(self, loop: asyncio.AbstractEventLoop, descriptor: int) -> None:
        self._loop, self.descriptor = loop, descriptor
        self.unsent = memoryview(b"")
        self._waiting = False
        os.set_blocking(descriptor, False)

    def send(self, data: bytes) -> None:
        self.unsent = memoryview(data)
        self._write()
        if self.descriptor >= 0:
            self._waiting = True
            self._loop.add_writer(self.descriptor, self._write)

    def _write(self) -> None:
        try:
            self.unsent = self.unsent[os.write(self.descriptor, self.unsent) :]
        except BlockingIOError:
            return
        except OSError:
            self.unsent = self.unsent[:0]
        if not self.unsent:
            self.close()

    def close(self) -> None:
        if self.descriptor >= 0:
            if self._waiting:
                self._loop.remove_writer(self.descriptor)
            os.close(self.descriptor)
            self.descriptor = -1


class Capture:
    """Keeps a stream's start and end: a reminder is at one, and an answer or a test summary at the other."""

    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        descriptor: int,
        on_output: Callable[[bytes], None] | None,
        limit: int,
    ) -> None:
        self._loop, self.descriptor, self._on_output = loop, descriptor, on_output
        self._head, self._tail = bytearray(), bytearray()
        self._half, self.dropped = limit // 2, 0
        self._keeping, self._listening = True, False
        os.set_blocking(descriptor, False)

    def close(self) -> None:
        if self.descriptor >= 0:
            if self._listening:
                self._loop.remove_reader(self.descriptor)
            os.close(self.descriptor)
            self.descriptor = -1

    def listen(self) -> None:
        if self.descriptor >= 0 and not self._listening:
            self._listening = True
            self._loop.add_reader(self.descriptor, self._read)

    def _read(self) -> bool:
        try:
            chunk = os.read(self.descriptor, _CHUNK)
        except BlockingIOError:
            return False
        if not chunk:
            self.close()
            return False
        if self._keeping:
            self._keep(chunk)
        if self._on_output:
            self._on_output(chunk)
        return True

    def _keep(self, chunk: bytes) -> None:
        room = self._half - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        if (excess := len(self._tail) - self._half) > 0:
            del self._tail[:excess]
            self.dropped += excess

    def finish(self) -> str:
        """Take what is in the pipe now. It stays drained, so that a background child can go on writing."""
        for _ in range(STREAM_LIMIT // _CHUNK):
            if self.descriptor < 0 or not self._read():
                break
        self._keeping = False
        self.listen()
        gap = f"\n[cut: {self.dropped:,} bytes]\n".encode() if self.dropped else b""
        data = self._head + gap + self._tail
        self._head, self._tail = bytearray(), bytearray()
        return data.decode("utf-8-sig", errors="replace")
