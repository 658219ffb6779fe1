"""Keeping what a person types from answering a card."""

import asyncio
import math

from matcha_tui.ui.widgets import clock

PAUSE_SECONDS = 1.0
"""A card takes focus only after this long without typing."""
DEAF_SECONDS = 0.5
"""It then ignores keys for this long."""
_POLL_SECONDS = 0.05


class Typing:
    """When the person last typed."""

    def __init__(self) -> None:
        self._last_key = -math.inf

    def note(self) -> None:
        self._last_key = clock.monotonic()

    def forget(self) -> None:
        """The last key answered a card, which is not typing."""
        self._last_key = -math.inf

    async def pause(self) -> None:
        while clock.monotonic() - self._last_key < PAUSE_SECONDS:  # noqa: ASYNC110 (the deadline moves)
            await asyncio.sleep(_POLL_SECONDS)


async def wait_while_deaf() -> None:
    start = clock.monotonic()
    while clock.monotonic() - start < DEAF_SECONDS:  # noqa: ASYNC110 (the screens' clock, not the loop's)
        await asyncio.sleep(_POLL_SECONDS)
