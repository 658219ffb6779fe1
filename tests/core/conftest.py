import pytest

from tests.support.foreign import Tool


@pytest.fixture
def own(workspace):
    return Tool(workspace, "matcha")


@pytest.fixture
def claude(workspace):
    return Tool(workspace, "claude")


@pytest.fixture
def codex(workspace):
    return Tool(workspace, "codex")


@pytest.fixture
def cursor(workspace):
    return Tool(workspace, "cursor")


@pytest.fixture
def gemini(workspace):
    return Tool(workspace, "gemini")
