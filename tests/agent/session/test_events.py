"""Each event fires from its real cause, in each dialect that has it."""

import pytest

from matcha_tui.agent.session import attention
from tests.support.chat import chatting, json_lines
from tests.support.scripted import call, fail, hang, say, shell
from tests.support.waiting import until

CODEX = """SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse Stop SubagentStart
    SubagentStop PreCompact PostCompact Interrupt SessionEnd"""
ALL = f"{CODEX} PostToolUseFailure Notification StopFailure"
EVENTS = {
    "~/.matcha/hooks/all.json": ALL,
    "~/.claude/settings.json": ALL,
    "~/.codex/hooks.json": CODEX,
    "~/.gemini/settings.json": """SessionStart BeforeAgent BeforeTool AfterTool AfterAgent Notification
        PreCompress SessionEnd""",
    "~/.cursor/hooks.json": """sessionStart beforeSubmitPrompt preToolUse beforeShellExecution beforeReadFile
        afterShellExecution afterFileEdit postToolUse postToolUseFailure afterAgentResponse stop
        subagentStart subagentStop preCompact sessionEnd""",
}
RECORD = 'line=$(cat); printf "%s\\n" "$line" >> ~/fired; echo {}'


def fired(workspace):
    return json_lines(workspace.path("~/fired"))


@pytest.mark.parametrize("file", EVENTS)
async def test_every_event_fires(workspace, file):
    names = EVENTS[file].split()
    if "cursor" in file:
        workspace.write(file, {"version": 1, "hooks": {name: [{"command": RECORD}] for name in names}})
    else:
        for name in names:
            workspace.hook(name, RECORD, file=file)
    work = shell("true") + shell("false") + call("write_file", file_path="a", content="a")
    work += call("read_file", file_path="a") + call("spawn_subagent", prompt="look")
    steps = (work, say("child"), say("parent"), fail(), hang(), say("summary"))
    async with chatting(workspace, *steps, mode="ask", answers=["allow"] * 3) as chat:
        await chat.type("work")
        await chat.type("fail")
        await chat.interrupt_when(lambda: len(chat.model.requests) == 5, "hang")
        await chat.type("/compact")
    assert {payload["hook_event_name"] for payload in fired(workspace)} == set(names)


async def test_starts_and_ends_name_their_cause_and_end_fires_once(workspace):
    workspace.hook("SessionStart", RECORD)
    workspace.hook("SessionEnd", RECORD)
    async with chatting(workspace) as chat:
        first = chat.session.id
        for text in ("go", "/compact", "/clear", f"/resume {first[:8]}"):
            await chat.type(text)
        await chat.session.close("prompt_input_exit")
    causes = [payload.get("source") or f"end:{payload['reason']}" for payload in fired(workspace)]
    assert " ".join(causes) == "startup compact end:clear clear end:resume resume end:prompt_input_exit"


async def test_an_idle_prompt_notifies(workspace, monkeypatch):
    monkeypatch.setattr(attention, "IDLE_SECONDS", 0.01)
    workspace.hook("Notification", RECORD)
    async with chatting(workspace, interactive=True) as chat:
        await chat.type()
        [payload] = await until(lambda: fired(workspace))
    assert payload["notification_type"] == "idle_prompt"


async def test_only_cursor_hears_of_a_denied_call(workspace):
    workspace.hook("PostToolUseFailure", "touch own")
    workspace.write(
        "~/.cursor/hooks.json", {"version": 1, "hooks": {"postToolUseFailure": [{"command": RECORD}]}}
    )
    async with chatting(workspace, shell("true"), mode="ask") as chat:
        await chat.type()
    assert [payload["failure_type"] for payload in fired(workspace)] == ["permission_denied"]
    assert not workspace.path("own").exists()
