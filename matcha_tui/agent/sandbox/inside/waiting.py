"""System calls that can wait long, such as opening a FIFO. Each gets a thread."""

import errno
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from matcha_tui.agent.sandbox.inside.kernel import Syscall, syscall

Answer = Callable[[], None]
CHECK_SECONDS = 0.05
_RESTART = 512
"""The kernel's own code for a call that met a signal. It then repeats the call, or fails it with EINTR."""


class WaitingCalls:
    def __init__(self) -> None:
        self._threads: dict[threading.Thread, Syscall] = {}

    def __bool__(self) -> bool:
        return bool(self._threads)

    def start(self, call: Syscall, work: Callable[[], Answer], *held: int) -> None:
        """`work` makes the call, and returns how to answer it. `held` are closed in between."""
        self.check()  # a reader that has been killed must not take this writer's data
        thread = threading.Thread(target=_run, args=(call, work, held), daemon=True)
        thread.start()
        self._threads[thread] = call

    def check(self) -> None:
        """End the wait of each caller that has gone or has a signal to handle."""
        for thread, call in list(self._threads.items()):
            if not thread.is_alive():
                del self._threads[thread]
            elif call.is_interrupted():
                with suppress(OSError):  # it has just ended
                    syscall("tgkill", os.getpid(), thread.native_id or 0, signal.SIGCHLD)
                thread.join(CHECK_SECONDS)


def _run(call: Syscall, work: Callable[[], Answer], held: tuple[int, ...]) -> None:
    answer: Answer | None = None
    while answer is None:
        try:
            answer = work()
        except InterruptedError:
            answer = partial(call.answer, _RESTART) if call.is_interrupted() else None
        except OSError as error:
            answer = partial(call.answer, error.errno or errno.EIO)
    for descriptor in held:  # first, so that a socket which the caller closes is closed
        os.close(descriptor)
    with suppress(OSError):  # the caller has been killed
        answer()
