"""Python hooks, in their real worker processes."""

import asyncio
from contextlib import aclosing

import pytest

from hooks_core.system import HookSystem
from hooks_core.workbench.check import check
from tests.support.engine import before_shell, outcomes, states
from tests.support.workspace import PROJECT_FILE

SCRIPT = """
import os, sys, words
seen = []

async def count(payload):
    print('{"decision": "block"}' * 20_000)
    seen.append(1)
    return {"additionalContext": f"{words.WORD}{len(seen)}"}

def obey(payload):
    exec(payload["tool_input"]["command"])
    return {"decision": "block", "reason": "alive"}
"""


@pytest.fixture
async def system(workspace):
    workspace.write("~/.matcha/hooks/guard.py", SCRIPT)
    workspace.write("~/.matcha/hooks/words.py", "WORD = 'a'")
    workspace.hook("PreToolUse", type="python", function="guard.py:count")
    workspace.hook("PreToolUse", type="python", function="guard.py:obey", timeout=3)
    async with aclosing(HookSystem(workspace.places, log=False)) as made:
        yield made


async def test_a_crash_harms_no_other_hook_and_no_later_call(system):
    faults = {
        "1 / 0": "ZeroDivisionError: division by zero (guard.py, line 11)",
        "sys.exit(2)": "exit(2)",
        "os._exit(3)": "exit code 3",
        "os.kill(os.getpid(), 9)": "signal",
    }
    for number, (code, told) in enumerate(faults.items(), 1):
        verdict = await system.dispatch(before_shell(code))
        assert (outcomes(verdict), verdict.reminders) == (["reminded", "failed"], (f"a{number}",))
        assert told in verdict.runs[1].failure
    assert (await system.dispatch(before_shell("pass"))).reason == "alive"


@pytest.mark.parametrize("answer", [{"block": True}, {"decison": "block", "reason": "No"}, {"reason": "No"}])
async def test_an_answer_that_does_nothing_is_a_failure(workspace, answer):
    workspace.write("~/.matcha/hooks/guard.py", f"def check(payload):\n    return {answer}\n")
    workspace.hook("PreToolUse", type="python", function="guard.py:check")
    async with aclosing(HookSystem(workspace.places, log=False)) as system:
        assert "does nothing" in (await system.dispatch(before_shell("ls"))).runs[0].failure


async def test_a_call_that_waits_behind_a_hang_is_still_judged(system):
    hung, next_one = await asyncio.gather(*(system.dispatch(before_shell(c)) for c in ("while 1: 1", "pass")))
    assert "timed out after 3 s" in hung.runs[1].failure
    assert (next_one.reason, next_one.reminders) == ("alive", ("a2",))


async def test_saving_the_script_or_what_it_imports_reloads_it(system, workspace):
    async def reminder():
        return (await system.dispatch(before_shell("pass"))).reminders[0]

    assert [await reminder(), await reminder()] == ["a1", "a2"]
    workspace.write("~/.matcha/hooks/words.py", "WORD = 'b'")
    assert await reminder() == "b1"
    workspace.write("~/.matcha/hooks/guard.py", SCRIPT.replace("seen = []", "seen = [1]"))
    assert await reminder() == "b2"


async def test_a_projects_script_is_trusted_and_protected_like_any_other(workspace):
    script = workspace.write("tools/guard.py", "def check(payload): pass")
    workspace.hook("PreToolUse", type="python", function="tools/guard.py:check", file=PROJECT_FILE)
    async with aclosing(HookSystem(workspace.places, log=False)) as system:
        assert (states(system), system.catalog.is_protected(script)) == (["untrusted"], True)
        system.trust.grant(system.trust.review())
        assert outcomes(await system.dispatch(before_shell())) == ["passed"]
        script.write_text("def check(payload): open('ran', 'w')")
        assert (await system.dispatch(before_shell())).blocked
    assert not workspace.path("ran").exists()


@pytest.mark.parametrize(
    ("text", "told"),
    [(None, "does not exist"), ("def (", "not valid Python"), ("def chek(p): 1", "Did you mean chek?")],
)
def test_check_finds_a_function_that_cannot_be_called(workspace, text, told):
    if text:
        workspace.write("~/.matcha/hooks/guard.py", text)
    workspace.hook("PreToolUse", type="python", function="guard.py:check")
    (problem,) = check(HookSystem(workspace.places).catalog)
    assert told in problem.message


def test_what_a_guard_imports_is_protected(workspace):
    workspace.write("tools/guard.py", "import helper\ndef check(payload): pass")
    helper = workspace.write("tools/helper.py", "")
    workspace.hook("PreToolUse", type="python", function="tools/guard.py:check", file=PROJECT_FILE)
    system = HookSystem(workspace.places, log=False)
    system.trust.grant(system.trust.review())
    assert system.catalog.is_protected(helper)
