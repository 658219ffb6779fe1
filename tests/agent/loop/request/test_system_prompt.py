"""What the model is told before the first message."""

import json
import subprocess

import pytest

from matcha_tui.agent.loop.request.git_state import count_changed_files, describe_checkout
from tests.support.chat import chatting
from tests.support.model_server import ModelServer


@pytest.fixture
def git(workspace):
    def run(*words):
        who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *who, *words], cwd=workspace.places.root, check=True, capture_output=True)

    workspace.write("a", "old")
    for words in (["init"], ["checkout", "-b", "mend"], ["add", "a"], ["commit", "-m", "a"]):
        run(*words)
    workspace.write("a", "new")
    return run


def test_the_first_request_with_all_tools_is_small(workspace):
    workspace.write("~/.claude/skills/tidy/SKILL.md", "---\ndescription: Tidy up\n---\nTidy.")
    with ModelServer([]) as server:
        workspace.matcha("-p", "go", "--permission-mode", "plan", env=server.environment())
    assert server.saw("exit_plan_mode")
    assert len(json.dumps(server.requests[0].body, separators=(",", ":"))) < 12_000


async def test_the_checkout_is_described(workspace, git):
    root = workspace.places.root
    assert (describe_checkout(root), await count_changed_files(root)) == ("Git branch: mend", 1)
    git("checkout", "--detach")
    workspace.write(".git/MERGE_HEAD", "")
    assert describe_checkout(root) == "Git's HEAD is detached. (a merge is under way)"


@pytest.mark.parametrize("setting", ["filter.x.clean", "core.fsmonitor"])
async def test_looking_runs_nothing_that_the_repository_names(workspace, git, setting):
    workspace.write(".gitattributes", "* filter=x")
    git("config", setting, "touch ran")
    await count_changed_files(workspace.places.root)
    assert not workspace.path("ran").exists()


async def test_a_new_branch_is_news_and_the_start_stays(workspace, git):
    async with chatting(workspace) as chat:
        await chat.type()
        git("checkout", "-b", "other")
        await chat.type()
        first, second = chat.model.requests
        assert first.instructions == second.instructions
        assert "Git branch: other" in second.history[-1].text
