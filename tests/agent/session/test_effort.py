"""The effort comes from the flag, else from config.toml, and /effort changes and saves it."""

import pytest

from tests.support.chat import chatting
from tests.support.model_server import ModelServer


@pytest.mark.parametrize(
    ("flags", "sent"), [((), "low"), (("--effort", "high"), "high"), (("--effort", "default"), None)]
)
def test_the_flag_overrides_the_config(workspace, flags, sent):
    workspace.write("~/.matcha/config.toml", 'effort = "low"')
    with ModelServer() as server:
        workspace.matcha("-p", "go", *flags, env=server.environment())

    assert server.requests[0].body.get("reasoning_effort") == sent


async def test_the_command_sets_and_saves_it(workspace):
    workspace.write("~/.matcha/config.toml", 'effort = "huge"')
    async with chatting(workspace) as chat:
        await chat.type("/effort lots")
        await chat.type("/effort Max")

    assert "effort must be one of default, low" in chat.notices
    assert 'There is no effort "lots"' in chat.notices
    assert chat.model.effort == "max"
    assert workspace.path("~/.matcha/config.toml").read_text().strip() == 'effort = "max"'
