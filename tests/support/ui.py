"""Driving the real app by keyboard, and reading and picturing its screen."""

import asyncio
import time
from contextlib import asynccontextmanager
from pathlib import Path

from pytest_textual_snapshot import SVGImageExtension

from tests.support.waiting import DEADLINE, until

SNAPSHOTS = Path(__file__).parents[2] / "snapshots"
NOW = 1_800_000_000.0
"""What the screens take the time to be, and when every hook run starts."""


class Picture(SVGImageExtension):
    """Kept as snapshots/<test module>/<test>[<name>].svg."""

    @classmethod
    def dirname(cls, *, test_location):
        return str(SNAPSHOTS / test_location.basename)


class Clock:
    """The screens' stopwatch. It moves only when told to."""

    def __init__(self):
        self.seconds = 0.0

    def __call__(self):
        return self.seconds


class Terminal:
    """A person at a running Textual app."""

    def __init__(self, pilot, snapshot=None):
        self.pilot = pilot
        self.app = pilot.app
        self._snapshot = snapshot

    @property
    def session(self):
        return self.app.link.session

    @property
    def text(self):
        """The top screen, as lines of text."""
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        from textual import events, keys

        # Pilot.press waits for an idle processor after every key, which is slow on a busy machine.
        for character in text:
            self.app.post_message(events.Key(keys._character_to_key(character), character))
        await self.settle()

    async def send(self, text):
        await self.type(text)
        await self.press("enter")

    async def sees(self, *texts):
        await self._until(lambda: all(text in self.text for text in texts), f"never saw {texts}")

    async def sees_no(self, text):
        await self._until(lambda: text not in self.text, f"still saw {text!r}")

    async def card(self):
        """Wait until a card listens, and return its question."""
        await self._until(lambda: getattr(self.app.focused, "listening", False), "no card listened")
        return self.app.focused.question

    async def answer(self, key):
        question = await self.card()
        await self.press(key)
        return question

    async def idle(self):
        """Wait until all that was sent has ended and is drawn."""
        await self.settle()
        await self._until(lambda: self.app.link.is_idle, "the session stayed busy")
        await self.app.link.drawn()
        await self.settle()

    async def settle(self):
        await self.pilot.pause(0.01)
        await self.pilot.pause(0)

    async def picture(self, name):
        """Compare the screen, once it is still, with its snapshot."""
        for widget in self.app.screen.query("Input, TextArea"):
            widget.cursor_blink = False
        before, svg = None, self.app.export_screenshot()
        while svg != before:
            await self.pilot.pause(0.05)
            before, svg = svg, self.app.export_screenshot(title="matcha", simplify=True)
        if getattr(self.app, "link", None):
            # An id comes from the path of the hook's file, which differs from run to run.
            for hook in self.session.hooks.catalog.hooks:
                svg = svg.replace(hook.id, "0" * len(hook.id))
        assert svg == self._snapshot(name=name, extension_class=Picture), self.text

    async def _until(self, condition, complaint):
        end = time.monotonic() + DEADLINE
        while not condition():
            if crash := getattr(self.app, "crash", None):
                raise crash
            assert time.monotonic() < end, f"{complaint}:\n{self.text}"
            await asyncio.sleep(0.02)


@asynccontextmanager
async def running(options, size=(80, 24), snapshot=None):
    """The real app, once its chat is on the screen."""
    from matcha_tui.ui.app import MatchaApp

    app = MatchaApp(options)
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            terminal = Terminal(pilot, snapshot)
            await until(lambda: app.crash or app.link)
            await app.link.drawn()
            await terminal.settle()
            yield terminal
    finally:
        await app.close()
        if app.crash:
            raise app.crash
