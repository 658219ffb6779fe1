"""Slash commands and config.toml."""

import pytest

from hooks_core.support.errors import MatchaError
from matcha_tui.agent.facts import Ending
from matcha_tui.agent.session.config import Config
from tests.support.chat import chatting
from tests.support.workspace import PROJECT_FILE

CONFIG = "~/.matcha/config.toml"


@pytest.mark.parametrize("name", ["help", "hooks", "resume", "model", "mode", "mcp", "lsp", "theme", "quit"])
async def test_a_command_answers_with_no_model_and_no_screen(workspace, name):
    async with chatting(workspace, model=None) as chat:
        assert await chat.type(f"/{name}") is Ending.FINISHED
    assert chat.said[0]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("/compcat", "Did you mean /compact?"),
        ("/clear all", "no arguments"),
        ("/hooks-add", "/hooks-add PATH"),
        ("/hooks-trust please", "only --always"),
        ("/mode yolo", "accept-edits"),
    ],
)
async def test_wrong_usage(workspace, text, told):
    async with chatting(workspace) as chat:
        assert await chat.type(text) is Ending.MISUSED
        assert await chat.type("/etc/hosts is wrong") is Ending.FINISHED
    assert told in chat.notices
    assert len(chat.model.requests) == 1


async def test_full_access_takes_a_card_that_lists_untrusted_hooks(workspace):
    workspace.hook("Stop", "touch project-hook", file=PROJECT_FILE)
    async with chatting(workspace, mode="ask", answers=["refuse", "allow"]) as chat:
        await chat.type("/mode full access")
        assert chat.session.mode == "ask"
        await chat.type("/mode full-access")
        await chat.type()
    assert "touch project-hook" in chat.questions[0].sections[-1].text
    assert workspace.path("project-hook").exists()


async def test_cycling_never_reaches_full_access(workspace):
    async with chatting(workspace) as chat:
        seen = [chat.session.cycle_mode() or chat.session.mode for _ in range(6)]
    assert seen == ["ask", "accept-edits", "sandboxed", "plan", "read-only", "ask"]


async def test_the_model_is_saved_and_comments_are_kept(workspace):
    workspace.write(CONFIG, "\ufeff# mine\r\n[hooks]\r\nhalt = false\r\n")
    async with chatting(workspace) as chat:
        await chat.type("/model scripted")
    assert Config(workspace.places).model == "scripted"
    assert "# mine" in workspace.path(CONFIG).read_text()


def test_wrong_values_are_named_with_their_line(workspace):
    workspace.write(CONFIG, '# mine\npermission_mode = "yolo"\nmodel = 3\nthem = "nord"\n')
    config = Config(workspace.places)
    assert (config.mode, config.model) == ("ask", None)
    for told in ("line 2: permission_mode must be", "line 3: model must be", "line 4: them is not a setting"):
        assert told in "\n".join(config.problems)


async def test_a_broken_file_is_named_and_not_overwritten(workspace):
    path = workspace.write(CONFIG, broken := 'permission_mode = "full-access"\nmodel = "\n')
    async with chatting(workspace, mode=None) as chat:
        with pytest.raises(MatchaError, match="not saved"):
            chat.session.config.save("theme", "nord")
    assert "line 2" in chat.notices
    assert (chat.session.mode, path.read_text()) == ("ask", broken)
