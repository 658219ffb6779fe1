"""Times in pictures are the same on every machine."""

import time
from types import SimpleNamespace

import pytest

from hooks_core.editing import versions
from tests.support.ui import NOW


@pytest.fixture(autouse=True)
def wall_clock(workspace, monkeypatch):
    time.tzset()  # the workspace sets TZ
    monkeypatch.setattr(versions, "time", SimpleNamespace(time=lambda: NOW))
