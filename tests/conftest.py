"""Every test gets a scratch home, a scratch project and a clean environment."""

import os
from unittest import mock

import pytest

from tests.support.workspace import Workspace

# Textual reads these when it is imported.
os.environ["TEXTUAL_ANIMATIONS"] = "none"
os.environ.pop("NO_COLOR", None)


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    place = Workspace.create(tmp_path)
    monkeypatch.chdir(place.project)
    monkeypatch.setattr("hooks_core.support.places.SYSTEM_ROOT", tmp_path.resolve() / "system")
    kept = {name: value for name, value in os.environ.items() if name.startswith("PYTEST_")}
    with mock.patch.dict(os.environ, place.environment | kept, clear=True):
        yield place
