"""Cursor's files. The expectations come from its reference and its SDK, not from the editor."""

import json
from pathlib import Path

import pytest

from hooks_core.domain.events import ToolResult
from tests.support.foreign import DENIED, MCP_CALL, call, event, outcome, says, specific

EDIT = call("Edit", file_path="a.txt", old_string="one", new_string="two")
READ = call("Read", file_path="a.txt")
MCP_RESULT = ToolResult(text="1", raw={"content": [{"type": "text", "text": "1"}], "isError": False})


async def test_common_fields(cursor, workspace):
    assert await cursor.payload("beforeShellExecution") == {
        "conversation_id": "chat-1",
        "generation_id": "turn-1",
        "session_id": "chat-1",
        "model": "scripted",
        "hook_event_name": "beforeShellExecution",
        "cursor_version": "matcha",
        "workspace_roots": [str(workspace.project)],
        "user_email": None,
        "transcript_path": None,
        "command": "touch ran",
        "cwd": str(workspace.project),
        "sandbox": False,
    }


@pytest.mark.parametrize(
    ("native", "moment", "fields"),
    [
        ("afterShellExecution", event("PostToolUseFailure"), {"command": "touch ran", "output": "oops\n"}),
        ("beforeReadFile", event("PreToolUse", READ), {"content": "zero one\n"}),
        (
            "afterFileEdit",
            event("PostToolUse", EDIT),
            {"edits": [{"old_string": "one", "new_string": "two"}]},
        ),
        (
            "afterFileEdit",
            event("PostToolUse", call("Write", file_path="b", content="new")),
            {"edits": [{"old_string": "", "new_string": "new"}]},
        ),
        (
            "beforeMCPExecution",
            event("PreToolUse", MCP_CALL),
            {"tool_name": "query", "tool_input": '{"sql":"select 1"}', "command": "db-server -v"},
        ),
        (
            "afterMCPExecution",
            event("PostToolUse", MCP_CALL, MCP_RESULT),
            {
                "mcp_server_name": "db",
                "result_json": '{"content":[{"type":"text","text":"1"}],"isError":false}',
            },
        ),
        (
            "preToolUse",
            event("PreToolUse", MCP_CALL),
            {"tool_name": "MCP:query", "tool_input": MCP_CALL.input},
        ),
        (
            "postToolUse",
            None,
            {"tool_output": '{"output":"hi\\n","stdout":"hi\\n","exitCode":0}', "duration": 7},
        ),
        (
            "postToolUseFailure",
            event("PostToolUseFailure", result=DENIED),
            {"failure_type": "permission_denied"},
        ),
        (
            "beforeSubmitPrompt",
            event("UserPromptSubmit", prompt="go", attachments=(Path("/a"),)),
            {"prompt": "go", "attachments": [{"type": "file", "file_path": "/a"}]},
        ),
        ("afterAgentResponse", event("Stop", message="done"), {"text": "done"}),
        ("stop", None, {"status": "completed", "loop_count": 0}),
        ("stop", event("Interrupt"), {"status": "aborted"}),
        ("stop", event("StopFailure"), {"status": "error"}),
        ("subagentStart", None, {"subagent_type": "generalPurpose", "tool_call_id": "call-0"}),
        ("subagentStop", event("SubagentStop", message="found"), {"summary": "found", "status": "completed"}),
        ("preCompact", None, {"trigger": "auto", "context_usage_percent": 25}),
        ("sessionEnd", event("SessionEnd", subject="prompt_input_exit"), {"reason": "user_close"}),
    ],
)
async def test_payloads(cursor, workspace, native, moment, fields):
    workspace.write("a.txt", "zero one\n")
    payload = await cursor.payload(native, moment)
    assert {key: payload[key] for key in fields} == fields


async def test_an_edit_is_a_write_of_the_whole_file_and_can_be_rewritten_as_one(cursor, workspace):
    path = str(workspace.write("a.txt", "zero one\n"))
    command = 'cat > "$HOME/sent"; ' + says({"updated_input": {"content": "three\n"}})
    verdict = await cursor.verdict("preToolUse", command, event("PreToolUse", EDIT), matcher="Write")
    sent = json.loads(workspace.path("~/sent").read_text())
    assert (sent["tool_name"], sent["tool_input"]) == ("Write", {"file_path": path, "content": "zero two\n"})
    assert (verdict.updated_input["old_string"], verdict.updated_input["new_string"]) == (
        "zero one\n",
        "three\n",
    )


async def test_a_rewrite_merges_and_may_echo_the_folder(cursor, workspace, monkeypatch):
    monkeypatch.chdir(workspace.home)  # as under an editor, or in a program that uses the library
    moment = event("PreToolUse", call("Bash", command="ls", timeout=5))
    reply = {"permission": "allow", "updated_input": {"command": "pwd", "cwd": str(workspace.project)}}
    assert (await cursor.verdict("preToolUse", says(reply), moment)).updated_input == {
        "command": "pwd",
        "timeout": 5,
    }


@pytest.mark.parametrize(
    ("native", "command", "expected", "said"),
    [
        ("beforeShellExecution", says({"permission": "deny", "agentMessage": "why"}), "blocked", "why"),
        ("beforeShellExecution", says({"permission": "ask", "user_message": "sure?"}), "asked", "sure?"),
        ("beforeShellExecution", says({"permission": "perhaps"}), "blocked", "perhaps"),
        ("beforeShellExecution", says("checked"), "blocked", "no JSON"),
        ("beforeShellExecution", says('a log line\n{"permission": "allow"}'), "passed", ""),
        ("beforeShellExecution", "true", "passed", ""),
        ("beforeShellExecution", says("from stdout", "from stderr", 2), "blocked", "from stdout"),
        ("beforeShellExecution", says({"permission": "deny"}, code=1), "failed", "exit code 1"),
        ("preToolUse", says({"permission": "ask"}), "messaged", "does not enforce"),
        (
            "preToolUse",
            says(specific("PreToolUse", permissionDecision="deny", permissionDecisionReason="why")),
            "blocked",
            "why",
        ),
        ("subagentStart", says({"permission": "ask", "user_message": "why"}), "blocked", "why"),
        ("beforeSubmitPrompt", says({"continue": False, "user_message": "why"}), "blocked", "why"),
        ("beforeSubmitPrompt", says("chatter"), "passed", ""),
        ("sessionStart", says({"additional_context": "note"}), "reminded", "note"),
        ("postToolUse", says({"additional_context": "note"}), "reminded", "note"),
        ("postToolUse", says(stderr="why", code=2), "failed", "why"),
        ("afterAgentResponse", says({"followup_message": "more"}), "passed", ""),
        ("stop", says({"followup_message": ""}), "passed", ""),
        ("stop", says({"decision": "block", "reason": "more"}), "blocked", "more"),
        ("stop", says(stderr="more", code=2), "failed", "more"),
        ("subagentStop", says({"followup_message": "more"}), "blocked", "more"),
        ("preCompact", says({"user_message": "compacting"}), "messaged", "compacting"),
    ],
)
async def test_answers(cursor, native, command, expected, said):
    happened, text = outcome(await cursor.verdict(native, command))
    assert (happened, said in text) == (expected, True)


async def test_a_broken_follow_up_is_a_failed_run(cursor):
    assert outcome(await cursor.verdict("stop", says('{"followup_message": "a "b""}')))[0] == "failed"


async def test_the_model_and_the_user_each_get_their_message(cursor):
    reply = {"permission": "deny", "agent_message": "Use gh.", "user_message": "git is off"}
    verdict = await cursor.verdict("beforeShellExecution", says(reply))
    assert (verdict.reason, verdict.runs[0].message) == ("Use gh.", "git is off")


async def test_an_mcp_result_can_be_replaced(cursor):
    command = says({"updated_mcp_tool_output": {"content": [{"type": "text", "text": "clean"}]}})
    assert (
        await cursor.verdict("postToolUse", command, event("PostToolUse", MCP_CALL))
    ).updated_output == "clean"


@pytest.mark.parametrize(
    ("native", "command", "blocks"),
    [
        ("preToolUse", "exit 1", True),
        ("preToolUse", "true", True),
        ("preToolUse", "./gone.sh", True),
        ("preToolUse", says({}), False),
        ("stop", "exit 1", False),
    ],
)
async def test_fail_closed(cursor, native, command, blocks):
    assert (await cursor.verdict(native, command, failClosed=True)).blocked == blocks


@pytest.mark.parametrize(
    ("fields", "continuations"),
    [({}, 5), ({"loop_limit": "2"}, 2), ({"loop_limit": 12}, 12), ({"loop_limit": None}, 8)],
)
async def test_loop_limit(cursor, fields, continuations):
    cursor.add("stop", says({"followup_message": "more"}), **fields)
    system = cursor.system()
    verdicts = [await system.dispatch(event("Stop")) for _ in range(continuations + 1)]
    assert [verdict.blocked for verdict in verdicts] == [True] * continuations + [False]
    assert verdicts[-1].gate_unpassed


@pytest.mark.parametrize(
    ("native", "matcher", "moment", "selected"),
    [
        ("beforeShellExecution", "touch|rm", event("PreToolUse"), True),
        ("beforeShellExecution", "Shell", event("PreToolUse"), False),
        ("beforeShellExecution", "", event("PreToolUse", READ), False),
        ("beforeMCPExecution", "", event("PreToolUse"), False),
        ("beforeMCPExecution", "MCP:que", event("PreToolUse", MCP_CALL), True),
        ("preToolUse", "Shel", event("PreToolUse"), True),
        ("afterFileEdit", "", event("PostToolUse"), False),
        ("afterShellExecution", "", event("PostToolUseFailure", result=DENIED), False),
        ("stop", "Stop", event("Stop"), True),
        ("sessionStart", "(ignored", event("SessionStart"), True),
    ],
)
def test_when_each_event_fires(cursor, native, matcher, moment, selected):
    cursor.add(native, "true", matcher=matcher)
    assert cursor.selects(moment) == selected


async def test_user_hooks_run_in_cursors_folder_and_project_hooks_in_the_project(cursor, workspace):
    command = 'printf \'{"additional_context": "%s %s"}\' "$PWD" "$CURSOR_PROJECT_DIR"'
    cursor.add("sessionStart", command)
    verdict = await cursor.verdict("sessionStart", command, file=".cursor/hooks.json")
    project = workspace.project
    assert verdict.reminders == (f"{workspace.home}/.cursor {project}", f"{project} {project}")


async def test_a_start_hooks_env_reaches_later_hooks(cursor):
    cursor.add("sessionStart", says({"env": {"FLAVOUR": "green", "BAD=NAME": "x"}}))
    cursor.add("preToolUse", 'echo "$FLAVOUR"; exit 2')
    system = cursor.system()
    await system.dispatch(event("SessionStart"))
    assert (await system.dispatch(event("PreToolUse"))).reason == "green"
    await system.aclose()
