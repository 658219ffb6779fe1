"""How often stop hooks may continue a turn."""

import json

import pytest

from hooks_core.domain.events import Agent
from hooks_core.system import HookSystem
from tests.support.engine import after_shell, before_shell, event, notices
from tests.support.workspace import USER_FILE

CLAUDE = "~/.claude/settings.json"


async def continuations(system, *, with_tools=False):
    await system.dispatch(event("UserPromptSubmit"))
    count = 0
    while (verdict := await system.dispatch(event("Stop"))).blocked:
        count += 1
        if with_tools:
            await system.dispatch(before_shell())
    assert verdict.gate_unpassed
    return count


@pytest.mark.parametrize(
    ("file", "with_tools", "expected"),
    [(USER_FILE, False, 3), (USER_FILE, True, 3), (CLAUDE, False, 3), (CLAUDE, True, 7)],
)
async def test_a_gate_that_never_passes_is_cut_off_and_the_user_told(workspace, file, with_tools, expected):
    workspace.write("~/.matcha/config.toml", "[hooks]\nmax_continuations = 3\nmax_foreign_continuations = 7")
    workspace.hook("Stop", "echo again >&2; exit 2", file=file)
    system = HookSystem(workspace.places, log=False)
    heard = system.bus.subscribe()
    assert [await continuations(system, with_tools=with_tools) for _ in range(2)] == [expected, expected]
    assert [text.startswith("The gate was not passed") for text in notices(heard)] == [True, True]


async def test_a_stop_hook_sees_the_turns_files_and_whether_it_continued(workspace):
    workspace.hook("Stop", "cat >> seen; test $(wc -l < seen) != 1 || exit 2")
    system = HookSystem(workspace.places, log=False)
    await system.dispatch(after_shell(changed_files=(workspace.path("a"),), agent=Agent(name="x", id="1")))
    verdicts = [await system.dispatch(event("Stop")) for _ in range(3)]
    seen = [json.loads(line) for line in workspace.path("seen").read_text().splitlines()]
    assert [(v.blocked, v.gate_unpassed) for v in verdicts] == [(True, False), (False, False), (False, False)]
    assert [(s["stop_hook_active"], len(s["changed_files"])) for s in seen] == [
        (False, 1),
        (True, 1),
        (False, 0),
    ]


async def test_a_broken_gate_that_nobody_waives_is_not_passed(workspace):
    workspace.hook("Stop", "exit 1", onFailure="ask")
    assert await continuations(HookSystem(workspace.places, log=False)) == 0
