"""Examples: running them, keeping their results, and holding a new hook to them."""

import json
from dataclasses import asdict

import pytest

from hooks_core import Hooks, State
from hooks_core.domain.tools import HOOK_TOOLS
from hooks_core.system import HookSystem
from hooks_core.workbench.check import check
from hooks_core.workbench.proofs.proving import prove_all
from hooks_core.workbench.proofs.status import KeptProofs
from hooks_core.workbench.recipes import plan_recipe
from matcha_tui.agent.tools.hooks import guide as hooks_guide
from tests.support.chat import chatting
from tests.support.scripted import call
from tests.support.workspace import PROJECT_FILE, USER_FILE

GREPS = (
    "def check(p):\n    return {'decision': 'block'} if 'git push' in p['tool_input']['command'] else None\n"
)
PUSH = {"tool": "Bash", "input": {"command": "git push"}, "expect": "block"}
STATUS = {"tool": "Bash", "input": {"command": "git status"}, "expect": "pass"}


async def misses(workspace):
    found = await prove_all(HookSystem(workspace.places))
    return [result.miss for proof in found.proofs for result in proof.misses]


def creating(**fields):
    return call(
        "create_hook", **{"scope": "user", "event": "PreToolUse", "examples": [PUSH, STATUS]} | fields
    )


async def test_other_spellings_find_the_holes_in_a_script_that_greps(workspace):
    script = workspace.write("~/.matcha/hooks/guard.py", GREPS)
    workspace.hook("PreToolUse", type="python", function="guard.py:check", examples=[PUSH, STATUS])
    found = await prove_all(HookSystem(workspace.places))
    (proof,) = found.proofs
    assert found.holds
    assert [line for _, line in proof.holes] == ['"git" push', "git  push", "git -C . push"]

    kept = KeptProofs(workspace.places)
    kept.keep(found.proofs)
    assert KeptProofs(workspace.places).status(proof.hook).word == "proven"
    script.write_text(GREPS + "\n")
    assert kept.status(proof.hook).word == "unproven"


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"type": "block", "if": "Bash(git pull *)", "examples": [PUSH]}, "Bash(git pull *) does not hold"),
        ({"command": "exit 1", "examples": [STATUS]}, "failed: exit code 1"),
        ({"command": "touch ran", "examples": [STATUS], "file": PROJECT_FILE}, "the hook is untrusted"),
        ({"type": "block", "examples": [PUSH | {"expect": "no"}]}, '"expect" must be one of'),
        ({"type": "block", "examples": "git push"}, "must be a list"),
    ],
)
async def test_a_miss_names_its_cause(workspace, fields, told):
    workspace.hook("PreToolUse", **fields)
    (miss,) = await misses(workspace)
    assert told in miss
    assert not workspace.path("ran").exists()
    assert HookSystem(workspace.places).catalog.hooks[0].state is not State.INVALID


async def test_a_files_examples_are_judged_against_all_hooks(workspace):
    workspace.write(USER_FILE, {"hooks": {}, "examples": [PUSH | {"event": "PreToolUse"}]})
    assert check(HookSystem(workspace.places).catalog) == []
    assert "No hook objected" in (await misses(workspace))[0]
    workspace.write("~/.claude/settings.json", {"permissions": {"deny": ["Bash(git push *)"]}})
    assert await misses(workspace) == []


async def test_the_guard_recipes_prove_themselves_in_every_spelling(workspace):
    system = HookSystem(workspace.places)
    for name in ("guard-commands", "guard-secrets"):
        system.editor.apply(plan_recipe(system.editor, name))
    assert [(proof.misses, proof.holes) for proof in (await prove_all(system)).proofs] == [([], [])] * 2


async def test_a_dead_or_wrong_hook_goes_back_before_any_card(workspace):
    steps = (
        creating(type="block", matcher="git push", examples=None),
        creating(type="block", **{"if": "Bash(git pull *)"}),
        creating(type="block", status_message="No push", **{"if": "Bash(git push *)"}),
    )
    async with chatting(workspace, *steps, answers=["allow"], mode="ask") as chat:
        await chat.type()
    (card,) = chat.questions
    assert chat.statuses == ["failed", "failed", "done"]
    assert "blocks Bash git push\nlets by Bash git status" in [section.text for section in card.sections]
    results = [message.text for message in chat.model.requests[-1].history if hasattr(message, "call_id")]
    assert ["How to write a hook" in text for text in results] == [True, False, False]


@pytest.mark.parametrize(("choice", "state"), [("allow", State.UNTRUSTED), ("allow_and_trust", State.ACTIVE)])
async def test_a_project_hook_with_its_script_takes_one_card(workspace, choice, state):
    workspace.hook("Stop", "true", file=PROJECT_FILE)
    step = creating(scope="project", type="python", function="guard.py:check", script=GREPS)
    async with chatting(workspace, step, answers=[choice], mode="ask") as chat:
        await chat.type()
    assert len(chat.questions) == 1
    assert [hook.state for hook in chat.session.hooks.catalog.hooks] == [state, State.UNTRUSTED]
    assert chat.model.saw("It runs from the next matching event") == (state is State.ACTIVE)
    assert chat.model.saw("git -C . push")


@pytest.mark.parametrize(("answer", "ran"), [("refuse", False), ("allow", True)])
async def test_examples_with_code_wait_for_the_card_and_a_miss_writes_nothing(workspace, answer, ran):
    async with chatting(workspace, creating(command="touch ran"), answers=[answer], mode="ask") as chat:
        await chat.type()
    assert (workspace.path("ran").exists(), chat.session.hooks.catalog.hooks) == (ran, [])


async def test_the_model_can_list_and_add_a_recipe(workspace):
    steps = call("list_hooks"), call("create_hook", scope="user", recipe="guard-secrets")
    async with chatting(workspace, *steps) as chat:
        await chat.type()
    assert chat.model.saw("- guard-commands (user)")
    assert chat.model.saw("Its examples hold.")


def test_the_library_warns_and_still_writes(workspace):
    with pytest.warns(UserWarning, match="never fires"):
        hook = Hooks(workspace.project).create(
            event="PreToolUse", matcher="git push", action={"type": "block"}
        )
    assert hook.state is State.ACTIVE


def test_the_hook_tools_keep_to_their_share_of_a_request():
    specs = [vars(hooks_guide)[name.upper()] for name in HOOK_TOOLS]
    tools = [{"type": "function", "function": asdict(spec)} for spec in specs]
    assert len(json.dumps(tools, separators=(",", ":"))) < 2700
