"""Entering an API key in the app."""

import json

import pytest

from tests.support.model_server import KEY, ModelServer
from tests.support.scripted import say, shell

CLAUDE = "anthropic:claude-sonnet-5-5"


@pytest.mark.parametrize("size", [(80, 24), (60, 20)], ids=["80x24", "60x20"])
async def test_a_missing_key_is_asked_for_at_launch(matcha, workspace, size):
    async with matcha(model=CLAUDE, size=size) as ui:
        await ui.sees("Enter an API key")
        await ui.send("a b")
        await ui.sees("That is not a key")
        await ui.picture("wrong")
        await ui.press("ctrl+u")
        await ui.send("K='sk-typed-01234'")
        await ui.sees("The key is saved")
        assert "sk-typed" not in ui.text
    file = workspace.path("~/.matcha/keys.json")
    assert json.loads(file.read_text()) == {"ANTHROPIC_API_KEY": "sk-typed-01234"}
    assert file.stat().st_mode & 0o777 == 0o600


async def test_choosing_a_model_asks_for_its_key_which_can_be_removed(matcha, workspace):
    async with matcha(None) as ui:
        await ui.sees("Press Enter to choose a model")
        await ui.press("enter")
        await ui.sees("Choose a model")
        await ui.press("enter")
        await ui.sees("Enter an API key")
        await ui.send("sk-typed-01234")
        await ui.sees(f"The model is now {CLAUDE}")
        await ui.send("/key")
        await ui.sees("remove the saved key")
        await ui.press("ctrl+r")
        await ui.sees("The key is removed")
    assert json.loads(workspace.path("~/.matcha/keys.json").read_text()) == {}


def test_a_saved_key_is_sent_but_masked_and_kept_from_commands(workspace):
    workspace.write("~/.matcha/keys.json", json.dumps({"OPENAI_API_KEY": KEY}))
    with ModelServer([shell("env > seen; cat ~/.matcha/keys.json"), say(f"It is {KEY}")]) as server:
        env = {name: value for name, value in server.environment().items() if value != KEY}
        done = workspace.matcha("-p", "go", "--permission-mode", "full-access", env=env)
    [transcript] = workspace.places.chats.glob("*.jsonl")

    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert done.stdout.strip() == "It is ***"
    assert KEY not in workspace.path("seen").read_text() + transcript.read_text() + server.requests[1].text
