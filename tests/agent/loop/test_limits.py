"""What stops a model that would go on."""

import json

import pytest

from matcha_tui.agent.facts import Ending
from tests.support.chat import chatting
from tests.support.model_server import ModelServer
from tests.support.scripted import ScriptedModel, call, shell

READ = call("glob", pattern="*")


@pytest.mark.parametrize(
    "step", [shell("false"), shell("rm x"), call("no_such_tool"), shell("false") + shell("true")]
)
async def test_a_model_that_repeats_a_failure_is_told_and_then_stopped(workspace, step):
    workspace.hook("PreToolUse", type="block", **{"if": "Bash(rm *)"})
    async with chatting(workspace, *[step] * 300) as chat:
        assert await chat.type() is Ending.LIMITED
        told = ["repeating yourself" in request.text for request in chat.model.requests]
        assert (told[2], told[-1], len(told) <= 7) == (False, True, True)


async def test_a_test_may_fail_after_each_of_many_edits(workspace):
    steps = [shell(f"echo {number} > a") + shell("false") for number in range(8)]
    async with chatting(workspace, *steps) as chat:
        assert await chat.type() is Ending.FINISHED
        assert not chat.model.saw("repeating yourself")


@pytest.mark.parametrize(
    ("cost", "requests", "told"), [(0.4, 3, "Stopped at $1.2"), (None, 1, "price is not known")]
)
async def test_the_cost_limit_counts_subagents_and_not_earlier_runs(workspace, cost, requests, told):
    async with chatting(workspace, model=ScriptedModel(cost=5)) as earlier:
        await earlier.type()
    model = ScriptedModel([call("spawn_subagent", prompt="look"), *[READ] * 9], cost=cost)
    async with chatting(workspace, model=model, max_cost=1, continue_last=True) as chat:
        assert await chat.type() is Ending.LIMITED
        assert (len(model.requests), told in chat.notices) == (requests, True)


def test_headless_flags_and_the_result(workspace):
    other = workspace.write("~/other/keep", "").parent
    steps = [call("write_file", file_path=str(other / "new"), content="x"), shell("touch no"), READ]
    flags = ["--max-turns", "2", "--add-dir", "~/other", "--append-system-prompt", "RULE42"]
    with ModelServer(steps) as server:
        done = workspace.matcha(
            "-p",
            "go",
            "--permission-mode",
            "accept-edits",
            "--output-format",
            "json",
            *flags,
            env=server.environment(),
        )
    result = json.loads(done.stdout)
    assert (done.returncode, result["ending"], result["turns"]) == (1, "limit_reached", 2)
    assert [(each["input"], each["status"]) for each in result["refused_calls"]] == [
        ({"command": "touch no"}, "refused")
    ]
    assert result["usage"]["input_tokens"] == 20
    assert (other / "new").exists()
    assert server.saw("RULE42")


@pytest.mark.parametrize("flag", ["--max-turns=0", "--max-turns=1.5", "--max-cost=nan", "--add-dir=missing"])
def test_a_wrong_limit_or_folder_is_named(workspace, flag):
    done = workspace.matcha("-p", "go", flag)
    assert (done.returncode, flag.partition("=")[0] in done.stderr.splitlines()[-1]) == (2, True)
