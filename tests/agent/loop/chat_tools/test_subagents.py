"""Sub-agents and named agents."""

from matcha_tui.agent.facts import Ending
from tests.support.chat import assert_each_call_is_answered, chatting, json_lines
from tests.support.scripted import call, fail, say, shell

REVIEWER = '[agents.reviewer]\ninstructions = "Be strict."\ntools = ["Read", "grep"]\n'


def spawn(**arguments):
    return call("spawn_subagent", prompt="TASK", **arguments)


async def test_a_named_agent_has_its_own_instructions_tools_and_hooks(workspace):
    workspace.write("~/.matcha/config.toml", REVIEWER)
    workspace.hook("SubagentStart", type="inject_context", message="NOTE42", agents=["reviewer"])
    async with chatting(
        workspace, spawn(subagent_type="reviewer"), shell("touch ran"), say("REPORT")
    ) as chat:
        await chat.type("PRIVATE")
    child, parent = chat.model.requests[1], chat.model.requests[-1]
    assert child.tool_names == ["read_file", "grep"]
    assert [word in child.text for word in ("Be strict.", "NOTE42", "PRIVATE")] == [True, True, False]
    assert parent.history[-1].text == "REPORT"
    assert not workspace.path("ran").exists()


async def test_the_chat_runs_as_a_project_agent_only_once_trusted(workspace):
    workspace.write(".matcha/config.toml", REVIEWER)
    async with chatting(workspace, agent="reviewer") as chat:
        assert await chat.type() is Ending.FAILED
        assert "not trusted" in chat.notices
        await chat.type("/hooks-trust")
        await chat.type()
    assert chat.model.requests[0].tool_names == ["read_file", "grep"]


async def test_the_chat_is_still_main_under_another_name(workspace):
    workspace.write("~/.matcha/config.toml", REVIEWER)
    for name in ("main", "reviewer"):
        workspace.hook("UserPromptSubmit", type="inject_context", message=f"FOR {name}", agents=[name])
    async with chatting(workspace, agent="reviewer") as chat:
        await chat.type()
    assert (chat.model.saw("FOR main"), chat.model.saw("FOR reviewer")) == (True, True)


async def test_a_misspelt_key_switches_the_agent_off(workspace):
    workspace.write("~/.matcha/config.toml", '[agents.reviewer]\ntool = ["grep"]\n')
    async with chatting(workspace, spawn(subagent_type="reviewer")) as chat:
        await chat.type()
    assert "agents.reviewer: tool is not one of its keys" in chat.notices
    assert chat.statuses == ["failed"]


async def test_a_subagent_is_refused_protected_files_with_no_card(workspace):
    step = call("write_file", file_path=".mcp.json", content="{}")
    async with chatting(workspace, spawn(), step, mode="accept-edits") as chat:
        await chat.type()
    assert (chat.statuses, chat.questions) == (["refused", "done"], [])


async def test_a_blocked_subagent_does_not_start(workspace):
    workspace.hook("SubagentStart", type="block", reason="No")
    async with chatting(workspace, spawn()) as chat:
        await chat.type()
    assert len(chat.model.requests) == 2
    assert chat.model.saw("blocked by SubagentStart hook: No")


async def test_a_subagents_model_error_goes_to_the_chat(workspace):
    async with chatting(workspace, spawn(), fail("Overloaded")) as chat:
        assert await chat.type() is Ending.FINISHED
    assert chat.model.saw("Overloaded")


async def test_a_reminder_at_a_subagents_stop_goes_to_the_chat(workspace):
    workspace.hook("SubagentStop", type="inject_context", message="Check its work")
    async with chatting(workspace, spawn()) as chat:
        await chat.type()
    assert ["Check its work" in request.text for request in chat.model.requests] == [False, False, True]


async def test_esc_ends_a_subagent_and_the_turn(workspace):
    workspace.hook("PostToolUseFailure", "cat >> failures")
    async with chatting(workspace, spawn(), shell("touch waiting; sleep 100")) as chat:
        assert await chat.interrupt_when(workspace.path("waiting").exists) is Ending.INTERRUPTED
        await chat.type()
    assert chat.statuses == ["interrupted", "interrupted"]
    assert [failure["tool_name"] for failure in json_lines(workspace.path("failures"))] == ["Bash", "Agent"]
    assert_each_call_is_answered(chat.model.requests[-1].history)
