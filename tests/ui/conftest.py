"""The real app on a scripted model, with time held still.

    async with matcha([say("Hello")], size=(60, 20)) as ui:
        await ui.send("hi")
        await ui.sees("Hello")
        await ui.picture("reply")

`pytest --snapshot-update` rewrites the pictures; `rsvg-convert x.svg > x.png` lets you look at one.
"""

import pytest

from hooks_core.domain.runs import HookRun
from matcha_tui.ui.cards import guard
from matcha_tui.ui.widgets import clock
from tests.support.ui import NOW, Clock, running


@pytest.fixture(autouse=True)
def stopwatch(monkeypatch):
    """Every hook run takes 12 ms, and cards listen at once."""
    make_run = HookRun.__init__
    monkeypatch.setattr(
        HookRun,
        "__init__",
        lambda run, **fields: make_run(run, **fields | {"started_at": NOW, "duration_ms": 12}),
    )
    monkeypatch.setattr(clock, "now", lambda: NOW)
    monkeypatch.setattr(clock, "monotonic", Clock())
    monkeypatch.setattr(guard, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(guard, "DEAF_SECONDS", 0)
    return clock.monotonic


@pytest.fixture
def matcha(workspace, snapshot):
    """Start the app. With `steps=None` it has no model; other keywords are the session's options."""

    def start(steps=(), *, size=(80, 24), **options):
        from matcha_tui.agent.session.options import Options
        from tests.support.scripted import ScriptedModel

        options.setdefault("model", None if steps is None else ScriptedModel(list(steps)))
        return running(Options(places=workspace.places, interactive=True, **options), size, snapshot)

    return start
