"""The process that answers a connected agent's calls: python -m hooks_core.bridge.server SOCKET HOST.

The client starts it, in the folder of sockets and with the listening one as its stdin. It holds what
must last between calls: the loaded hooks, Python hooks' processes, Stop counts and async hooks.
"""

import asyncio
import json
import os
import signal
import socket
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from hooks_core.bridge.client import TAKEN, digest
from hooks_core.bridge.relay import Relay
from hooks_core.support.errors import MatchaError

IDLE_SECONDS = 3600
"""With a chat open. One that the agent never ended must not keep the server for ever."""
LINGER_SECONDS = 10
UNUSED_SECONDS = 300
"""After a single call, since an environment that differs at each call would leave a server for each."""
_LOOK_SECONDS = 1


class BridgeServer:
    def __init__(self, address: Path, host: str) -> None:
        self._address, self._inode = address, address.stat().st_ino
        self._relay = Relay(host, matcha_home=address.parent.parent)
        self._calls: set[asyncio.Task[object]] = set()
        self._served, self._last_call = 0, time.monotonic()

    async def run(self, listener: socket.socket) -> None:
        ending = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, ending.set)
        server = await asyncio.start_unix_server(self._serve, sock=listener)
        try:
            while not ending.is_set() and (self._calls or self._is_wanted()):
                with suppress(TimeoutError):
                    await asyncio.wait_for(ending.wait(), _LOOK_SECONDS)
        finally:
            if self._is_reachable():
                self._address.unlink()
            server.close()
            for call in self._calls:
                call.cancel()
            await self._relay.aclose()

    def _is_reachable(self) -> bool:
        with suppress(OSError):
            return self._address.stat().st_ino == self._inode
        return False

    def _is_wanted(self) -> bool:
        patience = IDLE_SECONDS if self._served > 1 else UNUSED_SECONDS
        idle = time.monotonic() - self._last_call
        return self._is_reachable() and idle < (patience if self._relay.is_busy else LINGER_SECONDS)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        call = asyncio.current_task()
        assert call is not None
        try:
            request = await reader.readexactly(int(await reader.readexactly(16)))
            (self._address.parent / f"{digest(request)}.call").unlink()
            self._calls.add(call)
            writer.write(TAKEN)
            answer = asyncio.ensure_future(self._answer(request))
            # The agent ends the client at Esc or at a timeout, and the hooks must end with it.
            hung_up = asyncio.ensure_future(reader.read(1))
            hung_up.add_done_callback(lambda done: (done.cancelled() or done.exception(), answer.cancel()))
            writer.write(await answer)
            await writer.drain()
        except (OSError, EOFError, ValueError, asyncio.CancelledError):
            pass  # it was no client of ours, or it has gone
        finally:
            self._calls.discard(call)
            self._served, self._last_call = self._served + 1, time.monotonic()
            writer.close()

    async def _answer(self, request: bytes) -> bytes:
        """The exit code, then stdout or the reason."""
        _, folder, env_file, text = request.split(b"\0", 3)
        try:
            payload = json.loads(text.decode("utf-8-sig", errors="replace"))
            if not isinstance(payload, dict):
                raise MatchaError("The agent sent no JSON object")
            answer = await self._relay.answer(payload, Path(os.fsdecode(folder)), os.fsdecode(env_file))
        except json.JSONDecodeError as error:
            return f"1The agent sent no valid JSON: {error}".encode()
        except Exception as error:
            if not isinstance(error, MatchaError):
                traceback.print_exc()
            return f"1{str(error).removesuffix('.') or type(error).__name__}".encode(errors="replace")
        return b"0" + (f"{json.dumps(answer)}\n".encode() if answer else b"")


def main() -> None:
    name, host = sys.argv[1:]
    listener = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.environ.pop("CLAUDE_ENV_FILE", None)
    asyncio.run(BridgeServer(Path(name).absolute(), host).run(listener))


if __name__ == "__main__":
    main()
