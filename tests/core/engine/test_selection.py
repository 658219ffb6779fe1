"""Which hooks run, in an engine that has seen calls before."""

from hooks_core.domain.matching import _remembered
from hooks_core.system import HookSystem
from tests.support.engine import before_shell


async def test_a_hook_saved_after_a_call_runs_at_the_next(workspace):
    workspace.hook("PreToolUse", matcher="Read", type="block")
    system = HookSystem(workspace.places, log=False)
    assert not (await system.dispatch(before_shell())).runs

    workspace.hook("PreToolUse", matcher="Bash", type="block")
    system.reload_if_stale()
    assert (await system.dispatch(before_shell())).blocked
    assert [selection.skipped for selection in system.explain(before_shell())] == ["not matched", ""]


async def test_a_matcher_on_the_command_is_tried_on_each_call(workspace):
    guard = {"matcher": "git push", "command": "exit 2"}
    workspace.write("~/.cursor/hooks.json", {"version": 1, "hooks": {"beforeShellExecution": [guard]}})
    system = HookSystem(workspace.places, log=False)
    verdicts = [await system.dispatch(before_shell(command)) for command in ("ls", "git push", "ls")]
    assert [verdict.blocked for verdict in verdicts] == [False, True, False]


async def test_an_untrusted_matcher_is_never_tried(workspace):
    entry = {"matcher": "(a+)+b", "hooks": [{"type": "command", "command": "true"}]}
    workspace.write(".matcha/hooks/slow.json", {"hooks": {"PreToolUse": [entry]}})
    system, searches = HookSystem(workspace.places, log=False), _remembered.cache_info()
    await system.dispatch(before_shell())
    assert _remembered.cache_info() == searches
    assert [selection.skipped for selection in system.explain(before_shell())] == ["untrusted"]
