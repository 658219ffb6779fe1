"""What the model is told before the first message."""

import json

import pytest

from matcha_tui.agent.loop.request.git_state import count_changed_files, describe_checkout
from tests.support.chat import chatting
from tests.support.model_server import ModelServer


@pytest.fixture
def checkout(workspace):
    workspace.write("a", "old")
    for words in (["init"], ["checkout", "-b", "mend"], ["add", "a"], ["commit", "-m", "a"]):
        workspace.git(*words)
    workspace.write("a", "new")


def test_the_first_request_with_all_tools_is_small(workspace):
    workspace.write("~/.claude/skills/tidy/SKILL.md", "---\ndescription: Tidy up\n---\nTidy.")
    with ModelServer([]) as server:
        workspace.matcha("-p", "go", "--permission-mode", "plan", env=server.environment())
    assert server.saw("exit_plan_mode")
    assert len(json.dumps(server.requests[0].body, separators=(",", ":"))) < 12_000


async def test_the_checkout_is_described(workspace, checkout):
    root = workspace.places.root
    assert (describe_checkout(root), await count_changed_files(root)) == ("Git branch: mend", 1)
    workspace.git("checkout", "--detach")
    workspace.write(".git/MERGE_HEAD", "")
    assert describe_checkout(root) == "Git's HEAD is detached. (a merge is under way)"


@pytest.mark.parametrize("setting", ["filter.x.clean", "core.fsmonitor"])
async def test_looking_runs_nothing_that_the_repository_names(workspace, checkout, setting):
    workspace.write(".gitattributes", "* filter=x")
    workspace.git("config", setting, "touch ran")
    await count_changed_files(workspace.places.root)
    assert not workspace.path("ran").exists()


async def test_a_new_branch_is_news_and_the_start_stays(workspace, checkout):
    async with chatting(workspace) as chat:
        await chat.type()
        workspace.git("checkout", "-b", "other")
        await chat.type()
        first, second = chat.model.requests
        assert first.instructions == second.instructions
        assert "Git branch: other" in second.history[-1].text
