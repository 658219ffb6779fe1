import json

import pytest

from hooks_core.domain.plain_handler import plain_command
from hooks_core.domain.schema import read_handler
from hooks_core.system import HookSystem
from tests.support.engine import before_shell, event, fire
from tests.support.plugins import USER_SETTINGS
from tests.support.waiting import is_alive, until

WAIT = "until [ -e go ]; do sleep 0.02; done"


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr("hooks_core.engine.background.GRACE_SECONDS", 0.05)


@pytest.mark.parametrize("file", [USER_SETTINGS, "~/.matcha/hooks/test.json"])
async def test_a_first_line_makes_a_hook_async(workspace, file):
    later = json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "later"}})
    workspace.hook("PreToolUse", f"""echo '{{"async": true}}'; {WAIT}; echo '{later}'""", file=file)
    system = HookSystem(workspace.places, log=False)
    assert not (await system.dispatch(before_shell())).reminders
    workspace.write("go", "")
    await system.wait_for_background()
    assert system.take_reminders() == ["later"]
    await system.aclose()


@pytest.mark.parametrize(
    ("printed", "blocked"),
    [('{"async": true}', False), ('{"async": false}', True), ('hello\n{"async": true}', True)],
)
async def test_only_that_first_line_takes_away_a_hooks_say(workspace, printed, blocked):
    workspace.hook("PreToolUse", f"echo '{printed}'; echo no >&2; exit 2", file=USER_SETTINGS)
    assert (await fire(workspace, before_shell())).blocked is blocked


async def test_an_async_hook_outlives_the_engine_with_its_input_and_output(workspace):
    command = f"{WAIT}; wc -c > size; head -c 300000 /dev/zero && echo a >&2 && touch done"
    workspace.hook("PreToolUse", command, **{"async": True})
    await fire(workspace, before_shell("x" * 200_000))
    workspace.write("go", "")
    await until(workspace.path("done").exists)
    assert int(workspace.path("size").read_text()) > 200_000


async def test_it_is_still_ended_at_its_timeout(workspace):
    workspace.hook("SessionEnd", "echo $$ > pid.tmp; mv pid.tmp pid; sleep 60", timeout=1, **{"async": True})
    await fire(workspace, event("SessionEnd", subject="other"))
    await until(workspace.path("pid").exists)
    await until(lambda: not is_alive(int(workspace.path("pid").read_text())))


async def test_cursors_response_hook_ends_before_its_stop_hook(workspace):
    hooks = {"stop": [{"command": "cp ~/a ~/b"}], "afterAgentResponse": [{"command": "sleep 0.2; touch ~/a"}]}
    workspace.write("~/.cursor/hooks.json", {"version": 1, "hooks": hooks})
    await fire(workspace, event("Stop"))
    assert workspace.path("~/b").exists()


@pytest.mark.parametrize("key", ["command", "timeout", "async", "args", "if", "statusMessage", "name"])
@pytest.mark.parametrize("value", ["a", " ", "5", 5, 0.5, 0, True, ["a"], [1], None, "\0", float("nan")])
def test_the_quick_reading_of_a_handler_agrees_with_the_schema(key, value):
    written = {"type": "command", "command": "x", key: value}
    if quick := plain_command(written):
        assert quick.items() <= read_handler("command", written).items()
