"""Claude Code's files. Where the reference is unclear, the expectations are what 2.1.358 did."""

import pytest

from hooks_core.domain.facts import WakeRequested
from hooks_core.domain.verdict import Decision
from tests.support.foreign import MCP_CALL, call, event, outcome, says, specific

ALLOW = specific("PreToolUse", permissionDecision="allow")


def approval(**decision):
    return specific("PermissionRequest", decision=decision)


@pytest.mark.parametrize(
    ("name", "command", "expected", "said"),
    [
        ("PreToolUse", says("out", "why", 2), "blocked", "why"),
        ("PreToolUse", says(ALLOW, "why", 2), "blocked", "why"),
        ("PreToolUse", says({"decision": "block", "reason": "json"}, "stderr", 2), "blocked", "json"),
        ("PreToolUse", says({"decision": "block", "reason": "why"}, code=1), "blocked", "why"),
        ("PreToolUse", says(stderr="oops", code=1), "failed", "oops"),
        ("PreToolUse", says("chatter"), "passed", ""),
        ("PreToolUse", says({"decision": "approve"}), "allowed", ""),
        ("PreToolUse", says({"decision": "allow"}), "failed", "approve"),
        ("PreToolUse", "echo banner; " + says(ALLOW), "failed", "other text"),
        ("PreToolUse", "echo got:; cat", "passed", ""),
        (
            "PreToolUse",
            says({"hookSpecificOutput": {"permissionDecision": "allow"}}),
            "failed",
            "hookEventName",
        ),
        ("PreToolUse", says(specific("PreToolUse", permissionDecision="maybe")), "failed", "maybe"),
        ("PreToolUse", says(specific("PreToolUse", permissionDecision="defer")), "asked", ""),
        ("PreToolUse", says(specific("PreToolUse", updatedInput="ls")), "blocked", "does not fit"),
        ("PreToolUse", says({"continue": False, "stopReason": "enough"}), "halted", "enough"),
        ("PreToolUse", says({"systemMessage": "careful"}), "messaged", "careful"),
        ("PermissionRequest", says(stderr="why", code=2), "failed", "why"),
        ("PermissionRequest", says(approval(behavior="allow")), "allowed", ""),
        ("PermissionRequest", says(approval(behavior="deny", message="why")), "blocked", "why"),
        ("PermissionRequest", says(approval(behavior="deny", interrupt=True)), "halted", ""),
        ("PostToolUse", says(specific("PostToolUse", updatedToolOutput=["text"])), "failed", "shape"),
        ("PostToolUse", says(specific("PostToolUse", updatedToolOutput={"output": "x"})), "failed", "shape"),
        ("PostToolUseFailure", says(stderr="hint", code=2), "blocked", "hint"),
        ("SessionStart", says('{"a": 1}\n{"b": 2}'), "reminded", '{"a": 1}'),
        ("SessionStart", says("{ broken }"), "failed", "not valid JSON"),
        ("SessionStart", says("context", code=1), "failed", "exit code 1"),
        ("SubagentStart", says("chatter"), "passed", ""),
        ("SubagentStart", says(stderr="why", code=2), "failed", "why"),
        ("SubagentStart", says(specific("SubagentStart", additionalContext="note")), "reminded", "note"),
        ("Stop", says(specific("Stop", additionalContext="more")), "blocked", "more"),
        ("SubagentStop", says({"decision": "block", "reason": "more"}), "blocked", "more"),
        ("PreCompact", "exit 2", "blocked", ""),
    ],
)
async def test_answers(claude, name, command, expected, said):
    happened, text = outcome(await claude.verdict(name, command))
    assert (happened, said in text) == (expected, True)


async def test_a_banner_does_not_make_a_hook_fail_closed(claude):
    verdict = await claude.verdict("PreToolUse", "echo banner; " + says(ALLOW), onFailure="block")
    assert (verdict.decision, outcome(verdict)[0]) == (Decision.PASS, "messaged")


async def test_a_whole_number_with_a_decimal_point_fits_a_timeout(claude):
    reply = specific("PreToolUse", updatedInput={"command": "ls", "timeout": 5000.0})
    assert (await claude.verdict("PreToolUse", says(reply))).updated_input == {
        "command": "ls",
        "timeout": 5000,
    }


def test_a_comment_among_the_events_is_no_problem(claude, workspace):
    workspace.write("~/.claude/settings.json", {"hooks": {"_comment": "Ours", "//": "", "Stop": "make"}})
    assert [problem.message[:10] for problem in claude.system().catalog.problems] == ["hooks.Stop"]


async def test_keys_with_no_effect_are_named(claude):
    verdict = await claude.verdict("SessionStart", says({"additionalContext": "misplaced"}))
    assert (verdict.reminders, verdict.runs[0].notes) == (
        (),
        ("No effect at SessionStart: additionalContext.",),
    )


async def test_a_rewrite_replaces_the_input_and_grants_nothing(claude):
    moment = event("PreToolUse", call("Bash", command="ls", description="List"))
    reply = specific("PreToolUse", updatedInput={"command": "pwd"})
    verdict = await claude.verdict("PreToolUse", says(reply), moment)
    assert (verdict.decision, verdict.updated_input) == (Decision.PASS, {"command": "pwd"})


@pytest.mark.parametrize(
    ("tool", "fields"),
    [
        (None, {"updatedToolOutput": {"stdout": "clean", "stderr": "", "interrupted": False}}),
        (MCP_CALL, {"updatedMCPToolOutput": [{"type": "text", "text": "clean"}]}),
    ],
)
async def test_replaced_output(claude, tool, fields):
    command = says(specific("PostToolUse", **fields))
    assert (
        await claude.verdict("PostToolUse", command, event("PostToolUse", tool))
    ).updated_output == "clean"


async def test_a_block_after_a_tool_keeps_the_result(claude):
    verdict = await claude.verdict("PostToolUse", says(stderr="lint", code=2))
    assert (verdict.reason, verdict.updated_output) == ("lint", None)


@pytest.mark.parametrize(
    ("name", "blocks"), [("PreToolUse", True), ("Stop", False), ("SubagentStart", False)]
)
async def test_on_failure_block_is_ignored_where_claude_code_ignores_it(claude, name, blocks):
    assert (await claude.verdict(name, "exit 1", onFailure="block")).blocked == blocks


async def test_on_failure_block_holds_against_json_at_a_failing_exit(claude):
    assert (await claude.verdict("PreToolUse", says(ALLOW, code=1), onFailure="block")).blocked


@pytest.mark.parametrize(
    ("name", "fields", "seconds"),
    [
        ("PreToolUse", {}, 600),
        ("UserPromptSubmit", {}, 30),
        ("SessionEnd", {}, 1.5),
        ("SessionEnd", {"timeout": 300}, 60),
        ("Stop", {"type": "prompt", "prompt": "Done?"}, 30),
        ("Stop", {"timeout": 5, "async": True}, 600),
        ("Stop", {"timeout": 5, "asyncRewake": True}, 5),
    ],
)
def test_timeouts(claude, name, fields, seconds):
    assert claude.loaded(name, **fields).timeout == seconds


@pytest.mark.parametrize(
    ("name", "fields", "state", "reason"),
    [
        ("SessionEnd", {"type": "agent", "prompt": "Check"}, "unsupported", "no agent hook"),
        ("Stop", {"type": "block"}, "unsupported", "type block"),
        ("Stop", {"shell": "powershell"}, "unsupported", "PowerShell"),
        ("Stop", {"if": "Bash(ls)"}, "invalid", "never runs"),
        ("Stop", {"matcher": "("}, "active", ""),
        ("PreToolUse", {"matcher": "("}, "invalid", "regular expression"),
        ("PreToolUse", {"asyncRewake": "soon"}, "invalid", "true or false"),
        ("SessionStart", {"type": "http", "url": "http://localhost"}, "unsupported", "no http hook"),
        ("SessionStart", {"type": "prompt", "prompt": "Hi"}, "unsupported", "no prompt hook"),
    ],
)
def test_states(claude, name, fields, state, reason):
    hook = claude.loaded(name, **fields)
    assert (hook.state, reason in hook.state_reason) == (state, True)


@pytest.mark.parametrize(
    ("matcher", "tool", "selected"),
    [
        ("Edit, Write", call("Write"), True),
        ("Task", call("Agent"), True),
        ("run_terminal_command", call("Bash"), False),
        ("mcp__db", MCP_CALL, False),
        ("mcp__db__.*", MCP_CALL, True),
    ],
)
def test_matchers(claude, matcher, tool, selected):
    claude.add("PreToolUse", "true", matcher=matcher)
    assert claude.selects(event("PreToolUse", tool)) == selected


async def test_an_async_hooks_message_is_for_the_model(claude):
    claude.add("PostToolUse", says({"systemMessage": "tests passed"}), **{"async": True})
    system = claude.system()
    await system.dispatch(event("PostToolUse"))
    await system.wait_for_background()
    assert system.take_reminders() == ["tests passed"]


async def test_async_rewake_wakes_the_model_on_exit_2(claude, monkeypatch):
    claude.add("Stop", says(stderr="a leak", code=2), asyncRewake=True, rewakeMessage="Review found:")
    system, facts = claude.system(), []
    monkeypatch.setattr(system.bus, "publish", facts.append)
    assert not (await system.dispatch(event("Stop"))).blocked
    await system.wait_for_background()
    assert system.take_reminders() == ["Review found:\na leak"]
    assert any(isinstance(fact, WakeRequested) for fact in facts)


async def test_variables(claude, workspace):
    verdict = await claude.verdict(
        "SessionStart", 'echo "$CLAUDECODE $CLAUDE_CODE_SESSION_ID $CLAUDE_PROJECT_DIR"'
    )
    assert verdict.reminders == (f"1 chat-1 {workspace.project}",)


def test_claude_config_dir_moves_the_user_file(claude, workspace, monkeypatch):
    claude.add("Stop", "echo usual")
    claude.add("Stop", "echo moved", file="~/work claude/settings.json")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~/work claude")
    assert [hook.command for hook in claude.hooks()] == ["echo moved"]


def test_disable_all_hooks_reaches_only_its_own_dialect_and_scope(claude, codex, workspace):
    claude.add("Stop", "echo user")
    claude.add("Stop", "echo project", file=".claude/settings.json")
    codex.add("Stop", "echo codex", file=".codex/hooks.json")
    workspace.write(".claude/settings.local.json", {"disableAllHooks": True})
    assert [hook.state for hook in claude.hooks()] == ["active", "disabled", "active"]


async def test_a_plugin_gets_its_root_and_a_lasting_data_folder(claude, workspace):
    script = (
        '#!/bin/sh\necho x >> "$CLAUDE_PLUGIN_DATA/starts"; wc -l < "$CLAUDE_PLUGIN_DATA/starts"; echo "$1"'
    )
    workspace.write("~/my plugin/bin/start", script)
    file = "~/my plugin/hooks/hooks.json"
    claude.add("SessionStart", "${CLAUDE_PLUGIN_ROOT}/bin/start shell", file=file)
    claude.add(
        "UserPromptSubmit", "${CLAUDE_PLUGIN_ROOT}/bin/start", args=["${CLAUDE_PLUGIN_ROOT}"], file=file
    )
    claude.system().add_path("~/my plugin")
    started, prompted = [await claude.fire(event(name)) for name in ("SessionStart", "UserPromptSubmit")]
    assert started.reminders == ("1\nshell",)
    assert prompted.reminders == (f"2\n{workspace.path('~/my plugin')}",)


async def test_the_env_file_collects_exports(claude):
    claude.add("SessionStart", "echo 'export FLAVOUR=green' >> \"$CLAUDE_ENV_FILE\"")
    system = claude.system()
    await system.dispatch(event("SessionStart"))
    assert system.env_file().read_text() == "export FLAVOUR=green\n"
    await system.aclose()
