"""Time as the screens read and show it. Call these as `clock.now()`, so that a test can hold them still."""

import time

from hooks_core.support.text import count

now = time.time
monotonic = time.monotonic

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def duration(milliseconds: float) -> str:
    if milliseconds < 1:
        return "under 1 ms"
    if milliseconds < 1_000:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 60_000:
        return f"{round(milliseconds / 1_000, 1):g} s"
    minutes, seconds = divmod(round(milliseconds / 1_000), 60)
    return f"{minutes} min {seconds} s"


def ago(moment: float) -> str:
    """How long before now `moment`, in seconds since the epoch, was."""
    seconds = now() - moment
    return next(
        (f"{count(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size), "just now"
    )
