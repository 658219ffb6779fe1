from tests.agent.extensions.test_skills import GUARD, define, skill
from tests.support.chat import chatting, json_lines
from tests.support.scripted import call, say, shell


def agent(workspace, front="", body="PROMPT", home="~/"):
    return define(workspace, f"{home}.claude/agents/team/file.md", body, f"name: critic\n{front}")


def delegate(name="critic"):
    return call("spawn_subagent", prompt="task", subagent_type=name)


async def test_an_agents_prompt_tools_and_skills_apply(workspace):
    agent(
        workspace,
        "description: Reviews\ntools: Read, Bash(git:*), Grep\ndisallowedTools: Grep\nskills: [kit]",
    )
    skill(workspace, "PRELOADED", "description: d")
    async with chatting(workspace, delegate()) as chat:
        await chat.type()
    first, inner, _ = chat.model.requests
    assert "critic: Reviews (tools: Read, Bash, Grep)" in str(first.tools)
    assert ("PROMPT" in inner.instructions, "PRELOADED" in inner.instructions) == (True, True)
    assert sorted(inner.tool_names) == ["read_file", "run_terminal_command"]


async def test_its_hooks_run_only_inside_it_and_stop_is_its_own_stop(workspace):
    agent(workspace, f"{GUARD}\n  Stop:\n    - command: cat >> ~/stops")
    async with chatting(
        workspace, shell("true"), delegate(), shell("true"), say("ok"), shell("true")
    ) as chat:
        await chat.type()
    assert chat.statuses == ["done", "blocked", "done", "done"]
    assert [stop["hook_event_name"] for stop in json_lines(workspace.path("~/stops"))] == ["SubagentStop"]


async def test_a_projects_agent_wins_but_the_users_guards_stay_and_its_model_waits(workspace):
    agent(workspace, GUARD)
    agent(workspace, "model: nowhere:model", body="PROJECTS", home="")
    async with chatting(workspace, delegate(), shell("true")) as chat:
        await chat.type()
    assert "PROJECTS" in chat.model.requests[1].instructions
    assert chat.statuses == ["blocked", "done"]


async def test_max_turns_ends_it_with_what_it_has(workspace):
    agent(workspace, "maxTurns: 2")
    async with chatting(workspace, delegate(), shell("true"), say("SO FAR") + shell("true")) as chat:
        await chat.type()
    assert len(chat.model.requests) == 4
    report = chat.model.requests[-1].history[-1].text
    assert ("SO FAR" in report, "maxTurns" in report) == (True, True)


async def test_codex_agents_load_and_read_only_holds(workspace):
    text = 'name = "scout"\ndeveloper_instructions = "LOOK"\nsandbox_mode = "read-only"'
    workspace.write(".codex/agents/scout.toml", text)
    async with chatting(workspace, delegate("scout")) as chat:
        await chat.type()
    inner = chat.model.requests[1]
    assert "LOOK" in inner.instructions
    assert {"write_file", "run_terminal_command"}.isdisjoint(inner.tool_names)


async def test_the_chats_own_agent_guards_its_subagents_but_stops_only_for_itself(workspace):
    agent(workspace, f"{GUARD}\n  Stop:\n    - command: cat >> ~/stops")
    async with chatting(workspace, delegate("general-purpose"), shell("true"), agent="critic") as chat:
        await chat.type()
    assert chat.statuses == ["blocked", "done"]
    assert [stop["hook_event_name"] for stop in json_lines(workspace.path("~/stops"))] == ["Stop"]
