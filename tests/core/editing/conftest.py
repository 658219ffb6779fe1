import pytest

from tests.support.editing import Editing


@pytest.fixture
def editing(workspace):
    return Editing(workspace)
