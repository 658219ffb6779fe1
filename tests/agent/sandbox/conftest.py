import pytest

from tests.support.sandbox import Box, require_bubblewrap


@pytest.fixture
async def boxes(workspace):
    """Makes a sandbox for the workspace as it is then."""
    require_bubblewrap()
    made = []

    def make(places=None, **options):
        made.append(Box(places or workspace.places, **options))
        return made[-1]

    yield make
    for box in made:
        await box.aclose()


@pytest.fixture
def box(boxes):
    return boxes()
