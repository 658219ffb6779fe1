"""Ending in good order when the process is told to."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def on_ending_signals(end: Callable[[int], object]) -> Iterator[None]:
    """Call `end` with the signal's number, on the running loop. One that is ignored (nohup) stays so."""
    loop = asyncio.get_running_loop()
    heard = [number for number in _ENDING_SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    for number in heard:
        loop.add_signal_handler(number, end, number)
    try:
        yield
    finally:
        for number in heard:
            loop.remove_signal_handler(number)
