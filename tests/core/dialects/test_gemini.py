"""Gemini CLI's files. Where the reference is unclear, the expectations are what 0.72.0 did."""

import json
import re

import pytest

from hooks_core.domain.events import ToolResult
from tests.support.foreign import FILES, MCP_CALL, TOOL_ERROR, call, event, outcome, says


@pytest.mark.parametrize(
    ("tool", "name", "arguments"),
    [
        (call("Bash", command="ls"), "run_shell_command", {"command": "ls"}),
        (call("Read", file_path="/a", offset=3, limit=2), "read_file", {"start_line": 3, "end_line": 4}),
        (call("Write", file_path="/a", content="x"), "write_file", {"file_path": "/a", "content": "x"}),
        (
            call("Edit", old_string="a", replace_all=True),
            "replace",
            {"old_string": "a", "allow_multiple": True},
        ),
        (call("Glob", pattern="*", path="/src"), "glob", {"dir_path": "/src"}),
        (call("Grep", pattern="a", glob="*.py"), "grep_search", {"include_pattern": "*.py"}),
        (call("Agent", prompt="Go", subagent_type="scout"), "invoke_agent", {"agent_name": "scout"}),
        (MCP_CALL, "mcp_db_query", {"sql": "select 1"}),
    ],
)
async def test_tool_names_and_arguments(gemini, tool, name, arguments):
    payload = await gemini.payload("BeforeTool", event("PreToolUse", tool))
    assert payload["tool_name"] == name
    assert arguments.items() <= payload["tool_input"].items()


async def test_common_fields_and_mcp_context(gemini, workspace):
    payload = await gemini.payload("BeforeTool", event("PreToolUse", MCP_CALL))
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z", payload["timestamp"])
    assert (payload["hook_event_name"], payload["cwd"]) == ("BeforeTool", str(workspace.project))
    assert payload["mcp_context"] == {
        "server_name": "db",
        "tool_name": "query",
        "command": "db-server",
        "args": ["-v"],
    }


async def test_a_failed_command_reports_its_exit_code_and_no_error(gemini):
    payload = await gemini.payload("AfterTool", event("PostToolUseFailure"))
    assert payload["tool_response"] == {"llmContent": "Output: oops\nExit Code: 3", "returnDisplay": "oops"}


async def test_a_tool_error_reaches_after_tool(gemini):
    payload = await gemini.payload("AfterTool", event("PostToolUseFailure", call("Read"), TOOL_ERROR))
    assert payload["tool_response"]["error"]["message"] == "No such file."


async def test_a_written_file_comes_with_its_diff(gemini):
    moment = event(
        "PostToolUse", call("Write", file_path="/a.txt"), ToolResult(text="Created.", content="one\n")
    )
    display = (await gemini.payload("AfterTool", moment))["tool_response"]["returnDisplay"]
    assert (display["fileName"], display["isNewFile"], "+one" in display["fileDiff"]) == ("a.txt", True, True)


@pytest.mark.parametrize(
    ("native", "moment", "fields"),
    [
        ("BeforeAgent", event("UserPromptSubmit", prompt="go"), {"prompt": "go"}),
        (
            "AfterAgent",
            event("Stop", prompt="go", message="done"),
            {"prompt": "go", "prompt_response": "done", "stop_hook_active": False},
        ),
        (
            "Notification",
            event("Notification", subject="permission_prompt"),
            {"notification_type": "ToolPermission"},
        ),
        ("PreCompress", None, {"trigger": "auto"}),
        ("SessionEnd", None, {"reason": "exit"}),
    ],
)
async def test_other_payloads(gemini, native, moment, fields):
    assert fields.items() <= (await gemini.payload(native, moment)).items()


@pytest.mark.parametrize(
    ("native", "command", "expected", "said"),
    [
        ("BeforeTool", says("why", code=3), "blocked", "why"),
        ("BeforeTool", says(json.dumps('{"decision": "deny", "reason": "why"}')), "blocked", "why"),
        ("BeforeTool", "exit 3", "failed", "exit code 3"),
        ("BeforeTool", says("careful", code=1), "failed", "careful"),
        ("BeforeTool", says(stderr="hello"), "messaged", "hello"),
        ("BeforeTool", says({}, "why", 2), "passed", ""),
        ("BeforeTool", says(stderr={"decision": "deny", "reason": "why"}, code=1), "blocked", "why"),
        ("BeforeTool", says({"decision": "ask", "systemMessage": "sure?"}), "asked", "sure?"),
        ("BeforeTool", says({"hookSpecificOutput": {"additionalContext": "note"}}), "passed", ""),
        ("BeforeTool", says({"continue": False, "stopReason": "enough"}), "halted", "enough"),
        ("BeforeTool", says({"systemMessage": "quiet", "suppressOutput": True}), "passed", ""),
        ("AfterTool", says({"hookSpecificOutput": {"additionalContext": "note"}}), "reminded", "note"),
        ("SessionStart", says("hello"), "messaged", "hello"),
        ("BeforeAgent", says({"decision": "block", "reason": "why"}), "blocked", "why"),
        ("AfterAgent", says({"decision": "deny", "reason": "more"}), "blocked", "more"),
        ("PreCompress", says({"decision": "deny"}), "failed", "cannot"),
    ],
)
async def test_answers(gemini, native, command, expected, said):
    happened, text = outcome(await gemini.verdict(native, command))
    assert (happened, said in text) == (expected, True)


async def test_a_deny_after_a_tool_hides_the_result(gemini):
    verdict = await gemini.verdict("AfterTool", says({"decision": "deny", "reason": "a secret"}))
    assert (verdict.reason, verdict.updated_output) == ("a secret", "A hook withheld this result.")


async def test_a_tail_call_is_named_as_having_no_effect(gemini):
    verdict = await gemini.verdict("AfterTool", says({"hookSpecificOutput": {"tailToolCallRequest": {}}}))
    assert "tailToolCallRequest" in verdict.runs[0].notes[0]


@pytest.mark.parametrize(
    ("tool", "rewrite", "changed"),
    [
        (call("Bash", command="ls", description="List"), {"command": "pwd"}, {"command": "pwd"}),
        (call("Bash", command="ls"), {"dir_path": "my src"}, {"command": "cd -- 'my src' || exit\nls"}),
        (call("Read", file_path="/a", offset=3), {"end_line": 12}, {"limit": 10}),
        (call("Grep", pattern="a"), {"include_pattern": "*.py"}, {"glob": "*.py"}),
        (
            call("Edit", file_path="/a", old_string="a", new_string="b"),
            {"allow_multiple": True, "instruction": "All of them"},
            {"replace_all": True},
        ),
    ],
)
async def test_a_rewrite_merges_in_matchas_words(gemini, tool, rewrite, changed):
    command = says({"hookSpecificOutput": {"tool_input": rewrite}})
    assert (
        await gemini.verdict("BeforeTool", command, event("PreToolUse", tool))
    ).updated_input == tool.input | changed


async def test_a_rewrite_to_an_argument_that_matcha_lacks_blocks(gemini):
    verdict = await gemini.verdict(
        "BeforeTool", says({"hookSpecificOutput": {"tool_input": {"is_background": True}}})
    )
    assert (verdict.blocked, "is_background" in verdict.reason) == (True, True)


@pytest.mark.parametrize(
    ("native", "matcher", "moment", "selected"),
    [
        ("BeforeTool", "shell", event("PreToolUse"), True),
        ("BeforeTool", "Bash", event("PreToolUse"), False),
        ("BeforeTool", "shell(", event("PreToolUse"), False),
        ("BeforeTool", "search_file_content", event("PreToolUse", call("Grep")), True),
        ("SessionStart", " startup ", event("SessionStart"), True),
        ("SessionStart", "startup|resume", event("SessionStart"), False),
        ("SessionStart", None, event("SessionStart", subject="compact"), False),
        ("SessionEnd", "exit", event("SessionEnd", subject="prompt_input_exit"), True),
        ("AfterAgent", "anything", event("Stop"), True),
        ("Notification", None, event("Notification", subject="idle_prompt"), False),
    ],
)
def test_matchers(gemini, native, matcher, moment, selected):
    assert gemini.loaded(native, matcher=matcher).state == "active"
    assert gemini.selects(moment) == selected


@pytest.mark.parametrize(("timeout", "seconds"), [(None, 60), (1500, 1.5)])
def test_timeouts_are_milliseconds(gemini, timeout, seconds):
    assert gemini.loaded("BeforeTool", timeout=timeout).timeout == seconds


async def test_variables(gemini, workspace, monkeypatch):
    monkeypatch.setenv("TOKEN", "abc")
    env = {"KEY": "$TOKEN ${UNSET:-default} $UNSET"}
    verdict = await gemini.verdict(
        "BeforeTool", 'echo "$KEY" $GEMINI_SESSION_ID $GEMINI_PROJECT_DIR', env=env
    )
    assert verdict.runs[0].message == f"abc default $UNSET chat-1 {workspace.project}"


async def test_variables_in_single_quotes_are_filled_in_but_not_listed(gemini, monkeypatch):
    monkeypatch.setenv("TOKEN", "a'b c")
    verdict = await gemini.verdict(
        "BeforeTool", """echo "it's" '$TOKEN ${UNSET:-"x"} $1 $GEMINI_SESSION_ID'"""
    )
    assert verdict.runs[0].message == """it's a'b c "x" $1 chat-1"""
    assert "a'b" not in gemini.hooks()[0].summary


async def test_a_sequential_groups_guard_sees_an_earlier_rewrite(gemini, workspace):
    rewriter = says({"hookSpecificOutput": {"tool_input": {"command": "rm a"}}})
    handlers = [{"command": rewriter}, {"command": "if grep -q 'rm a'; then echo no; exit 2; fi"}]
    workspace.write(FILES["gemini"], {"hooks": {"BeforeTool": [{"sequential": True, "hooks": handlers}]}})
    verdict = await gemini.fire(event("PreToolUse"))
    assert verdict.reason == "no"


async def test_one_sequential_group_orders_all_hooks_and_a_deny_does_not_cut_the_chain(gemini, workspace):
    groups = [
        {"hooks": [{"command": "sleep 0.2; echo first >> order; exit 2"}]},
        {"sequential": True, "hooks": [{"command": "echo second >> order"}]},
    ]
    workspace.write(FILES["gemini"], {"hooks": {"BeforeTool": groups}})
    assert (await gemini.fire(event("PreToolUse"))).blocked
    assert workspace.path("order").read_text() == "first\nsecond\n"


@pytest.mark.parametrize(
    ("config", "states"),
    [
        ({"enabled": False}, ["disabled", "disabled"]),
        ({"disabled": ["lint", "echo named"]}, ["disabled", "active"]),
        ({"disabled": ["echo unnamed"]}, ["active", "disabled"]),
    ],
)
def test_off_switches(gemini, workspace, config, states):
    gemini.add("AfterAgent", "echo named", name="lint")
    document = json.loads(gemini.add("AfterAgent", "echo unnamed").read_text())
    document["hooks"] |= {"enabled": True, "disabled": [], "notifications": True}
    workspace.write(FILES["gemini"], document | {"hooksConfig": config})
    catalog = gemini.system().catalog
    assert ([hook.state for hook in catalog.hooks], catalog.problems) == (states, [])
