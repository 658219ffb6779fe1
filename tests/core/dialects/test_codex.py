"""Codex's files. Where the reference is unclear, the expectations are what 0.177.3 did."""

import pytest

from hooks_core.domain.events import ToolResult
from tests.support.foreign import MCP_CALL, TOOL_ERROR, call, event, outcome, says, specific

CONFIG = "~/.codex/config.toml"
SOURCE = "import os\nx = 1  # one\ny = 2\nz = 1\n"


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


def rewrite(**arguments):
    return says(specific("PreToolUse", permissionDecision="allow", updatedInput=arguments))


def edit(old, new, **more):
    return call("Edit", file_path="a.py", old_string=old, new_string=new, **more)


async def test_shell_payload(codex, workspace):
    assert await codex.payload("PostToolUse") == {
        "session_id": "chat-1",
        "turn_id": "turn-1",
        "transcript_path": None,
        "cwd": str(workspace.project),
        "hook_event_name": "PostToolUse",
        "model": "scripted",
        "permission_mode": "default",
        "tool_name": "Bash",
        "tool_input": {"command": "touch ran"},
        "tool_response": "hi\n",
        "tool_use_id": "call-1",
    }


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("SessionStart", "model permission_mode source"),
        ("UserPromptSubmit", "model permission_mode turn_id prompt"),
        ("PermissionRequest", "model permission_mode turn_id tool_name tool_input"),
        ("Stop", "model permission_mode turn_id stop_hook_active last_assistant_message"),
        ("SubagentStart", "model permission_mode turn_id agent_id agent_type"),
        ("PreCompact", "model turn_id trigger"),
        ("Interrupt", "model permission_mode turn_id"),
        ("SessionEnd", "reason"),
    ],
)
async def test_each_events_keys(codex, name, keys):
    assert set(await codex.payload(name)) == {
        "session_id",
        "transcript_path",
        "cwd",
        "hook_event_name",
        *keys.split(),
    }


@pytest.mark.parametrize(
    ("tool", "lines"),
    [
        (call("Write", file_path="new.txt", content="a\n\nb\n"), ["*** Add File: new.txt", "+a", "+", "+b"]),
        (call("Write", file_path="/elsewhere/b", content=""), ["*** Add File: /elsewhere/b"]),
        (edit("x = 1", "x = 5"), ["*** Update File: a.py", "@@", "-x = 1  # one", "+x = 5  # one"]),
        (edit("y = 2\n", ""), ["*** Update File: a.py", "@@", "-y = 2"]),
        (edit("y = 2", "y = 2\nw = 3"), ["*** Update File: a.py", "@@", " y = 2", "+w = 3"]),
        (edit("absent", "new"), ["*** Update File: a.py", "@@", "-absent", "+new"]),
        (
            edit("= 1", "= 7", replace_all=True),
            ["*** Update File: a.py", "@@", "-x = 1  # one", "+x = 7  # one", " y = 2", "-z = 1", "+z = 7"],
        ),
    ],
)
async def test_a_file_change_arrives_as_a_patch_of_whole_lines(codex, workspace, tool, lines):
    workspace.write("a.py", SOURCE)
    payload = await codex.payload("PreToolUse", event("PreToolUse", tool))
    assert (payload["tool_name"], payload["tool_input"]) == ("apply_patch", {"command": patch(*lines)})


async def test_after_an_edit_the_patch_comes_from_the_old_text(codex):
    result = ToolResult(text="Edited.", before=SOURCE.replace("\n", "\r\n"))
    payload = await codex.payload("PostToolUse", event("PostToolUse", edit("y =", "w ="), result))
    assert payload["tool_input"]["command"] == patch("*** Update File: a.py", "@@", "-y = 2", "+w = 2")
    assert payload["tool_response"].endswith("Success. Updated the following files:\nM a.py\n")


@pytest.mark.parametrize(
    ("tool", "lines", "expected"),
    [
        (
            call("Write", file_path="a.py", content="old\n"),
            ["*** Add File: a.py", "+new"],
            {"content": "new\n"},
        ),
        (
            edit("x = 1", "x = 5"),
            ["*** Update File: a.py", "@@ import os", "-x = 1  # one", "+x = 6", " y = 2"],
            {"old_string": "x = 1  # one\ny = 2", "new_string": "x = 6\ny = 2"},
        ),
        (edit("y", "w"), ["*** Update File: a.py", "-y = 2"], {"old_string": "y = 2\n", "new_string": ""}),
        (edit("y", "w"), ["*** Update File: a.py", "@@", "-y = 2", "+w = 2"], None),
    ],
)
async def test_a_rewritten_patch_comes_back_as_the_tools_input(codex, workspace, tool, lines, expected):
    path = workspace.write("a.py", SOURCE)
    verdict = await codex.verdict("PreToolUse", rewrite(command=patch(*lines)), event("PreToolUse", tool))
    assert not verdict.blocked
    assert verdict.updated_input == (expected and expected | {"file_path": str(path)})


@pytest.mark.parametrize(
    "command",
    [
        patch("*** Delete File: a.py"),
        patch("*** Update File: a.py", "*** Move to: b.py", "@@", "-y", "+w"),
        patch("*** Update File: a.py", "@@", "-y", "+w", "*** Add File: b.py", "+b"),
        patch("*** Update File: a.py", "@@", "-y", "+w", "@@", "-z", "+v"),
        "no patch",
        7,
    ],
)
async def test_a_patch_that_one_edit_cannot_make_blocks_the_call(codex, command):
    verdict = await codex.verdict("PreToolUse", rewrite(command=command), event("PreToolUse", edit("y", "w")))
    assert verdict.blocked
    assert "does not fit" in verdict.reason


async def test_a_shell_rewrite_keeps_the_arguments_that_codex_never_saw(codex):
    moment = event("PreToolUse", call("Bash", command="make", timeout=9000))
    verdict = await codex.verdict("PreToolUse", rewrite(command="make -j2", note="x"), moment)
    assert verdict.updated_input == {"command": "make -j2", "timeout": 9000}


async def test_a_sub_agent_call_is_translated_both_ways(codex):
    script = """grep -q '"tool_name":"spawn_agent","tool_input":{"message":"Look"}' || exit 1; """
    moment = event("PreToolUse", call("Agent", prompt="Look"))
    verdict = await codex.verdict("PreToolUse", script + rewrite(message="See"), moment, matcher="Agent")
    assert verdict.updated_input == {"prompt": "See"}


@pytest.mark.parametrize(
    ("name", "command", "expected", "said"),
    [
        ("PreToolUse", says({"decision": "block", "reason": "why"}), "blocked", "why"),
        ("PreToolUse", says({"decision": "block", "reason": "why"}, code=1), "failed", "exit code 1"),
        ("PreToolUse", says(specific("PreToolUse", permissionDecision="ask")), "failed", "ask"),
        (
            "PreToolUse",
            says(specific("PreToolUse", updatedInput={"command": "ls"})),
            "failed",
            "updatedInput",
        ),
        ("PreToolUse", says({"decision": "approve"}), "failed", "decision"),
        ("PreToolUse", says({"continue": False}), "failed", "continue"),
        ("PreToolUse", says({"continue": True, "suppressOutput": False, "decision": None}), "passed", ""),
        ("PreToolUse", says("chatter"), "passed", ""),
        ("PermissionRequest", says(stderr="why", code=2), "blocked", "why"),
        (
            "PermissionRequest",
            says(specific("PermissionRequest", decision={"behavior": "allow"})),
            "allowed",
            "",
        ),
        (
            "PermissionRequest",
            says(specific("PermissionRequest", decision={"behavior": "allow", "updatedInput": {}})),
            "failed",
            "updatedInput",
        ),
        ("UserPromptSubmit", says({"stray": 1, **specific("UserPromptSubmit")}), "failed", "stray"),
        (
            "UserPromptSubmit",
            says({"hookSpecificOutput": {"additionalContext": "a"}}),
            "failed",
            "hookEventName",
        ),
        ("UserPromptSubmit", says({"continue": False, "stopReason": "why"}), "halted", "why"),
        ("SessionStart", says("{ broken"), "failed", "JSON"),
        ("SubagentStart", says("note"), "reminded", "note"),
        ("Stop", says("chatter"), "failed", "JSON"),
        ("Stop", says({"continue": False}), "halted", ""),
        ("SubagentStop", says(stderr="more", code=2), "blocked", "more"),
        ("PreCompact", says({"continue": False, "stopReason": "why"}), "blocked", "why"),
        ("Interrupt", says({"systemMessage": "saved"}), "messaged", "saved"),
    ],
)
async def test_answers(codex, name, command, expected, said):
    happened, text = outcome(await codex.verdict(name, command))
    assert (happened, said in text) == (expected, True)


@pytest.mark.parametrize(
    "command",
    [
        says(stderr="why", code=2),
        says({"decision": "block", "reason": "why"}),
        says({"continue": False, "stopReason": "why"}),
    ],
)
async def test_a_block_after_a_tool_hides_the_result_and_the_turn_goes_on(codex, command):
    verdict = await codex.verdict("PostToolUse", command)
    assert (verdict.decision, verdict.reason, verdict.updated_output) == (
        "block",
        "why",
        "A hook withheld this result.",
    )


@pytest.mark.parametrize("name", ["PreToolUse", "Stop"])
async def test_on_failure_block(codex, name):
    assert (await codex.verdict(name, "exit 1", onFailure="block")).blocked


@pytest.mark.parametrize(
    ("matcher", "moment", "selected"),
    [
        ("Write", event("PostToolUse", edit("a", "b")), True),
        ("Edit, Write", event("PostToolUse", edit("a", "b")), False),
        ("Bas", event("PostToolUse"), False),
        ("Bash", event("PostToolUseFailure"), True),
        ("Bash", event("PostToolUse", call("Read", file_path="a")), False),
        ("apply_patch", event("PostToolUseFailure", edit("a", "b"), TOOL_ERROR), False),
        ("^mcp__db__", event("PostToolUse", MCP_CALL), True),
    ],
)
def test_when_post_tool_use_fires(codex, matcher, moment, selected):
    codex.add("PostToolUse", "true", matcher=matcher)
    assert codex.selects(moment) == selected


@pytest.mark.parametrize(
    ("name", "timeout", "seconds"),
    [("Stop", None, 600), ("SessionEnd", None, 1), ("Interrupt", 30, 3), ("Stop", 0, 1)],
)
def test_timeouts(codex, name, timeout, seconds):
    assert codex.loaded(name, timeout=timeout).timeout == seconds


def test_fields_that_codex_lacks_have_no_effect(codex):
    hook = codex.loaded("PreToolUse", args=["x"], env={"A": "b"}, **{"if": "Bash(git *)"})
    assert (hook.args, hook.env, hook.condition) == (None, {}, "")


def test_config_toml_holds_hooks_and_switches_single_ones_off(codex, workspace):
    codex.add("PreToolUse", "echo zero")
    path = codex.add("PreToolUse", "echo one")
    workspace.write(
        CONFIG,
        f'[hooks.state."{path}:pre_tool_use:1:0"]\nenabled = false\n'
        f'[hooks.state."{path}:pre_tool_use:0:0"]\ntrusted_hash = "sha256:stale"\n'
        '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "echo toml"\n',
    )
    catalog = codex.system().catalog
    assert ([hook.state for hook in catalog.hooks], catalog.problems) == (
        ["active", "disabled", "active"],
        [],
    )


@pytest.mark.parametrize("key", ["hooks", "codex_hooks"])
def test_the_feature_switch(codex, workspace, key):
    workspace.write(CONFIG, f"[features]\n{key} = false")
    hook = codex.loaded("Stop")
    assert (hook.state, "[features] hooks" in hook.state_reason) == ("disabled", True)


def test_codex_home_moves_the_user_files(codex, workspace, monkeypatch):
    path = codex.add("Stop", "true", file="~/moved/hooks.json")
    monkeypatch.setenv("CODEX_HOME", str(path.parent))
    assert [hook.source for hook in codex.hooks()] == [path]


async def test_a_null_is_no_stray_key(codex):
    reply = specific("PreToolUse", additionalContext="note", updatedInput=None) | {"decision": None}
    assert outcome(await codex.verdict("PreToolUse", says(reply))) == ("reminded", "note")
