"""Looks after a hook that outlives Matcha: feeds and drains its pipes, and ends it at its timeout.

It is run as a script, with the leader's pid, the seconds left, and the descriptors of the hook's
stdin, stdout and stderr (-1 if closed). What the hook has yet to read comes on this script's stdin.
"""

import os
import select
import signal
import sys
import threading
import time
from contextlib import suppress

_POLL_SECONDS = 0.2
_KILL_AFTER_SECONDS = 0.5


def _feed(descriptor: int) -> None:
    with suppress(OSError), open(descriptor, "wb") as pipe:
        pipe.write(sys.stdin.buffer.read())


def _drain(descriptor: int) -> None:
    while os.read(descriptor, 1 << 16):
        pass


def _exits_within(leader: int, seconds: float) -> bool:
    # Unlike a signal, this also tells of a process that nobody has reaped. Only Linux has it.
    with suppress(AttributeError, OSError):
        return bool(select.select([os.pidfd_open(leader)], [], [], seconds)[0])
    deadline = time.monotonic() + seconds
    with suppress(OSError):
        while time.monotonic() < deadline:
            os.kill(leader, 0)
            time.sleep(_POLL_SECONDS)
        return False
    return True


def main(leader: str, seconds: str, *descriptors: str) -> None:
    for work, descriptor in zip((_feed, _drain, _drain), map(int, descriptors), strict=True):
        if descriptor >= 0:
            os.set_blocking(descriptor, True)
            threading.Thread(target=work, args=(descriptor,), daemon=True).start()
    if not _exits_within(int(leader), float(seconds)):
        with suppress(OSError):
            os.killpg(int(leader), signal.SIGTERM)
            time.sleep(_KILL_AFTER_SECONDS)
            os.killpg(int(leader), signal.SIGKILL)


if __name__ == "__main__":
    # Forking leaves it to init, so that a host which lives on has no child to reap.
    if os.fork() == 0:
        main(*sys.argv[1:])
    os._exit(0)
