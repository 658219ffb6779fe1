"""Ending in good order when the process is told to."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# A Ctrl+C sooner than this is one press too many of those that quit.
_PATIENCE_SECONDS = 1


@contextmanager
def on_ending_signals(end: Callable[[int], object]) -> Iterator[None]:
    """Call `end` with the signal's number, on the running loop. Under nohup, SIGHUP stays ignored."""
    loop = asyncio.get_running_loop()
    heard = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        heard.append(signal.SIGHUP)
    for number in heard:
        loop.add_signal_handler(number, end, number)
    try:
        yield
    finally:
        for number in heard:
            loop.remove_signal_handler(number)


@contextmanager
def skippable(skip: Callable[[], object]) -> Iterator[None]:
    """Around a session's close, inside `on_ending_signals`: if it drags on, Ctrl+C calls `skip`."""
    loop = asyncio.get_running_loop()

    def offer() -> None:
        loop.add_signal_handler(signal.SIGINT, skip)
        if sys.stderr.isatty():
            with suppress(OSError):
                print("Waiting for hooks and servers to end. Ctrl+C skips SessionEnd.", file=sys.stderr)

    timer = loop.call_later(_PATIENCE_SECONDS, offer)
    try:
        yield
    finally:
        timer.cancel()
