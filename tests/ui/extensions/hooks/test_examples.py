"""Examples in the app: each hook's proof in the Hooks tab, and saving a call as one."""

import pytest

from hooks_core.domain.events import PermissionMode
from tests.support.extensions import SMALL, WIDE, add_guard, hooks_tab
from tests.support.scripted import say, shell
from tests.support.waiting import until

PUSH = {"tool": "Bash", "input": {"command": "deploy now"}, "expect": "block"}


async def test_the_tab_shows_each_hooks_proof_and_runs_code_only_when_asked(matcha, workspace):
    for name, rule in (("Wrong", "Bash(deploy later *)"), ("Right", "Bash(deploy now *)")):
        workspace.hook("PreToolUse", type="block", name=name, examples=[PUSH], **{"if": rule})
    workspace.hook("PreToolUse", "touch ran; exit 2", matcher="Bash|Write|Edit", name="Code", examples=[PUSH])
    async with hooks_tab(matcha(size=WIDE)) as ui:
        await ui.sees("Wrong (failing)", "Right (proven)", "Bash|Write|Edit  Code", "does not hold")
        assert not workspace.path("ran").exists()
        await ui.press("v")
        await ui.sees("Code (proven)", "3 examples, 1 missed.")
        await ui.picture("proofs")


@pytest.mark.parametrize("size", [WIDE, SMALL], ids=["120x36", "60x20"])
async def test_a_tool_row_is_saved_as_an_example_of_the_hook_that_blocked_it(matcha, workspace, size):
    add_guard(workspace)
    async with matcha(
        [shell("echo rm -rf x"), say("Done.")], mode=PermissionMode.FULL_ACCESS, size=size
    ) as ui:
        await ui.send("go")
        await ui.idle()
        await ui.press("tab", "home", "down", "e")
        await ui.sees("Save as an example", "block", "Checking the command")
        await ui.picture("example")
        await ui.press("enter")
        await ui.answer("y")
        await until(lambda: ui.session.hooks.catalog.hooks[0].examples)
        assert ui.session.hooks.catalog.hooks[0].examples == [PUSH | {"input": {"command": "echo rm -rf x"}}]
