import json
from pathlib import Path

import pytest

from hooks_core.domain.tools import call_named
from hooks_core.records import kinds
from hooks_core.records.lines import to_line
from hooks_core.support.errors import HookError
from hooks_core.system import HookSystem
from hooks_core.workbench import past_calls
from hooks_core.workbench.replay import replay

# Written by Claude Code 2.1.358 against a scripted model; its prompts and attachments are left out.
CLAUDE_PROJECT = Path(__file__).with_name("fixtures") / "claude-project"
GUARD = "if grep -q forbidden; then echo Not that >&2; exit 2; fi"


def shell_line(command):
    return to_line(kinds.ReplyRecord((), (call_named("Bash", {"command": command}, "call"),)))


def store(workspace, *lines, name="chat.jsonl"):
    return workspace.write(str(workspace.places.chats / name), "\n".join(lines))


def commands(result, kind):
    return [finding.tool_input["command"] for finding in result.findings[kind]]


async def test_reads_what_claude_code_wrote_sub_agents_included(workspace):
    workspace.hook("PreToolUse", GUARD, file="new.json", matcher="Bash")
    result = await replay(workspace.places, "new.json", source=CLAUDE_PROJECT)
    assert (result.calls, result.notes) == (7, [])
    assert sorted(commands(result, "blocked")) == ["echo x >> forbidden", "ls forbidden"]
    assert not workspace.path("forbidden").exists()


async def test_sorts_each_call_by_what_would_have_happened(workspace):
    hooks = {
        "block": {"type": "block", "reason": "No"},
        "watch": {"command": "exit 2", "watchOnly": True},
        "ask": {"type": "ask", "reason": "Sure?"},
        "rewrite": {"answer": {"updatedInput": {"command": "ls"}}},
        "fail": {"command": "exit 1"},
    }
    for word, fields in hooks.items():
        workspace.hook("PreToolUse", file="new.json", **fields, **{"if": f"Bash({word})"})
    workspace.hook("PreToolUse", "touch installed")
    store(workspace, *map(shell_line, [*hooks, "fine", "ask; block"]))
    result = await replay(workspace.places, "new.json")
    assert {kind: commands(result, kind) for kind in result.findings} == {
        "blocked": ["block", "watch", "ask; block"],
        "asked": ["ask"],
        "rewritten": ["rewrite"],
        "failed": ["fail"],
    }
    assert not workspace.path("installed").exists()
    assert HookSystem(workspace.places).runs.stats() == {}


async def test_goes_on_past_torn_and_foreign_lines_and_names_them(workspace, monkeypatch):
    monkeypatch.setattr(past_calls, "MAX_LINE_BYTES", 500)
    workspace.hook("PreToolUse", GUARD, file="new.json")
    nameless = '{"type":"assistant","message":{"content":[{"type":"tool_use"}]}}'
    good = shell_line("forbidden")
    store(workspace, f"\ufeff{good}\r", good[:40], "[1]", "", shell_line("x" * 2000), nameless, good)
    result = await replay(workspace.places, "new.json")
    assert [finding.line for finding in result.findings["blocked"]] == [1, 7]
    assert [note.partition("chat.jsonl:")[2] for note in result.notes] == [
        "2: the line is torn, or is not JSON.",
        "3: not a line of a Matcha or Claude Code transcript.",
        "5: the line is too long.",
        "6: a tool call with no name or input.",
    ]


async def test_the_users_own_commands_count_and_a_sub_agent_keeps_its_name(workspace):
    workspace.hook("PreToolUse", type="block", file="new.json", agents=["reviewer"])
    typed = {"type": "user_call", "id": "1", "name": "run_terminal_command", "input": {"command": "ls"}}
    store(workspace, json.dumps(typed))
    store(workspace, '{"type":"agent","name":"reviewer"}', shell_line("pwd"), name="chat/1.jsonl")
    result = await replay(workspace.places, "new.json")
    assert (result.calls, commands(result, "blocked")) == (2, ["pwd"])


async def test_calls_are_replayed_side_by_side_with_progress(workspace):
    meet = 'touch "at-$$"; until [ "$(ls at-* | wc -l)" -ge 2 ]; do sleep 0.01; done'
    workspace.hook("PreToolUse", meet, file="new.json", timeout=20)
    size = store(workspace, shell_line("a"), shell_line("b")).stat().st_size
    progress = []
    result = await replay(workspace.places, "new.json", on_progress=lambda *step: progress.append(step))
    assert (result.findings["failed"], progress[-1]) == ([], (size, size))


async def test_a_foreign_file_gets_its_own_tools_payload(workspace):
    workspace.hook("BeforeTool", "grep -q run_shell_command && echo No >&2 && exit 2", file="theirs.json")
    store(workspace, shell_line("ls"))
    assert commands(await replay(workspace.places, "theirs.json", dialect="gemini"), "blocked") == ["ls"]
    with pytest.raises(HookError, match="name its dialect"):
        await replay(workspace.places, "theirs.json")


async def test_says_when_there_is_nothing_to_replay(workspace):
    workspace.hook("PreToolUse", "true", file="new.json")
    assert "No tool calls were found" in (await replay(workspace.places, "new.json")).notes[0]
    with pytest.raises(HookError, match="no file or folder"):
        await replay(workspace.places, "new.json", source="nowhere")


async def test_a_hook_that_is_left_out_is_named(workspace):
    workspace.hook("PreToolUse", "true", file="new.json")
    workspace.hook("PreToolUse", GUARD, file="new.json", name="Draft", enabled=False)
    store(workspace, shell_line("forbidden"))
    (note,) = (await replay(workspace.places, "new.json")).notes
    assert note.startswith("Draft did not run.")
