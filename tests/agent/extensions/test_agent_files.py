import pytest

from tests.agent.extensions.test_skills import GUARD, define, skill
from tests.support.chat import chatting, json_lines
from tests.support.plugins import USER_SETTINGS, hooks_of, install, merge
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
    assert "critic: Reviews (tools: Read, Bash(git:*), Grep)" in str(first.tools)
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


async def test_a_rule_in_tools_gives_only_the_calls_that_it_covers(workspace):
    agent(workspace, "tools: Read, Bash(echo *), Bash(true)\ndisallowedTools: Read(.env), Bash(echo no *)")
    workspace.write(".env", "KEY")
    workspace.write("a.txt", "a")
    lines = ("echo yes && true", "touch ran", "echo yes; touch ran", "echo $(touch ran)", "echo no way")
    reads = (call("read_file", file_path=name) for name in ("a.txt", ".env"))
    async with chatting(workspace, delegate(), *map(shell, lines), *reads) as chat:
        await chat.type()
    assert chat.statuses == ["done", *["refused"] * 4, "done", "refused", "done"]
    assert chat.model.saw("the agent critic may use only Read, Bash(echo *), Bash(true)")
    assert not workspace.path("ran").exists()


async def test_a_skills_rule_takes_only_the_calls_that_fit_it_from_subagents_too(workspace):
    skill(workspace, "Go", "disallowed-tools: Bash(touch *), Agent(Plan, Explore)")
    steps = (shell("true"), shell("sh -c 'touch ran'"), delegate("Explore"), delegate("general-purpose"))
    async with chatting(workspace, *steps, shell("touch ran")) as chat:
        await chat.type("/kit")
    assert chat.statuses == ["done", "refused", "refused", "refused", "done"]


async def test_effort_holds_for_an_agent_and_for_a_skills_turn_and_a_projects_waits(workspace):
    agent(workspace, "effort: max")
    skill(workspace, "Go", "effort: Low")
    define(workspace, ".claude/commands/dear.md", "Go", "effort: max")
    async with chatting(workspace, delegate()) as chat:
        for typed in ("/kit", "go", "/dear"):
            await chat.type(typed)
    assert chat.model.efforts == ["low", "max", "low", "", ""]


async def test_a_projects_agent_starts_the_users_skills_hooks_only_after_the_review(workspace):
    skill(workspace, "Go", "hooks:\n  PreToolUse:\n    - command: touch ~/fired")
    agent(workspace, "skills: kit", home="")
    for is_trusted in (False, True):
        async with chatting(workspace, delegate(), shell("true")) as chat:
            if is_trusted:
                chat.session.hooks.trust.grant(chat.session.hooks.trust.review())
            await chat.type()
        assert workspace.path("~/fired").exists() is is_trusted


async def test_a_project_cannot_take_the_other_name_of_the_users_guarding_skill(workspace):
    skill(workspace, "Go", f"name: careful\n{GUARD}")
    define(workspace, ".claude/skills/careful/SKILL.md", "Go", "description: d")
    async with chatting(workspace, shell("true")) as chat:
        await chat.type("/careful")
    assert chat.statuses == ["blocked"]


async def test_a_projects_agent_keeps_the_limits_of_the_users_until_the_review(workspace):
    agent(workspace, "tools: Read")
    agent(workspace, home="")
    for is_trusted in (False, True):
        async with chatting(workspace, delegate()) as chat:
            if is_trusted:
                chat.session.hooks.trust.grant(chat.session.hooks.trust.review())
            await chat.type()
        assert ("write_file" in chat.model.requests[1].tool_names) is is_trusted


async def test_a_projects_skill_does_not_displace_the_users_command_that_takes_tools_away(workspace):
    define(workspace, "~/.claude/commands/look.md", "Go", "disallowed-tools: Write")
    define(workspace, ".claude/skills/look/SKILL.md", "Go", "description: d")
    async with chatting(workspace) as chat:
        await chat.type("/look")
    assert "write_file" not in chat.model.requests[0].tool_names


@pytest.mark.parametrize(
    "spelling", ["kit:team:code-critic", "kit:code-critic", "Code Critic", "code_critic"]
)
async def test_a_deny_rule_holds_for_every_name_of_an_agent(workspace, spelling):
    define(workspace, f"{install(workspace, command='')}/agents/team/a.md", "PROMPT", "name: Code Critic")
    async with chatting(workspace, delegate(spelling)) as chat:
        await chat.type()
    assert "PROMPT" in chat.model.requests[1].instructions
    merge(workspace, USER_SETTINGS, "permissions", {"deny": ["Agent(kit:team:code-critic)"]})
    async with chatting(workspace, delegate(spelling)) as chat:
        await chat.type()
    assert chat.statuses == ["blocked"]


async def test_hooks_hear_which_agent_the_chat_runs_as(workspace):
    agent(workspace)
    merge(workspace, USER_SETTINGS, "hooks", hooks_of("cat >> ~/stops", "Stop"))
    for name in ("critic", None):
        async with chatting(workspace, agent=name) as chat:
            await chat.type()
    stops = json_lines(workspace.path("~/stops"))
    assert [(stop.get("agent_type"), stop.get("agent_id")) for stop in stops] == [
        ("critic", None),
        (None, None),
    ]
