import json
from contextlib import aclosing

import pytest

from hooks_core.domain.events import Agent, Chat, Event, EventName
from hooks_core.domain.tools import call_named
from hooks_core.records.runlog import RunStats
from hooks_core.support.errors import HookError
from hooks_core.system import HookSystem
from hooks_core.workbench.health import advice
from hooks_core.workbench.trial import make_event, trial, why
from matcha_tui.agent.tools.base import ToolContext, ToolError
from matcha_tui.agent.tools.hooks.trial import TestHookTool


async def fire(workspace, *case):
    system = HookSystem(workspace.places)
    return await trial(system, make_event(system, *case))


def outcomes(lines):
    return [line.outcome for line in lines]


async def test_every_hook_of_the_event_is_accounted_for(workspace):
    workspace.hook("PreToolUse", "echo no >&2; exit 2", matcher="Bash")
    workspace.hook("PreToolUse", "true", matcher="Write")
    workspace.hook("PreToolUse", "exit 1")
    workspace.hook("PreToolUse", "echo jq: not found >&2")
    workspace.hook("PreToolUse", "echo later", **{"async": True})
    workspace.hook("PreToolUse", "touch untrusted", file=".matcha/hooks/a.json")
    workspace.hook("Stop", "true")
    result = await fire(workspace, "PreToolUse", "Bash", {"command": "touch ran"})
    assert result.decision == "block"
    assert outcomes(result.lines) == ["blocked", "not matched", "failed", "passed", "passed", "untrusted"]
    assert result.lines[0].detail == "no"
    assert "To block, exit 2" in result.lines[3].detail
    assert [path.name for path in workspace.project.iterdir() if path.is_file()] == []


async def test_a_rewrite_is_shown_and_the_guards_see_it(workspace):
    workspace.hook("PreToolUse", answer={"updatedInput": {"command": "git push"}})
    workspace.hook("PreToolUse", type="ask", **{"if": "Bash(git push *)"})
    result = await fire(workspace, "PreToolUse")
    assert (outcomes(result.lines), result.updated_input) == (["rewrote", "asked"], {"command": "git push"})


async def test_a_prompt_hook_asks_the_chats_model(workspace):
    async def ask_model(prompt, model):
        return '{"ok": false, "reason": "not yet"}'

    workspace.hook("Stop", type="prompt", prompt="Is it done?")
    system = HookSystem(workspace.places, ask_model=ask_model)
    (line,) = (await trial(system, make_event(system, "Stop"))).lines
    assert (line.outcome, line.detail) == ("blocked", "not yet")


async def test_a_trial_leaves_no_mark_on_the_chat_or_the_statistics(workspace):
    workspace.hook("Stop", "exit 2")
    async with aclosing(HookSystem(workspace.places)) as system:
        facts = system.bus.subscribe()
        for _ in range(10):
            assert (await trial(system, make_event(system, "Stop"))).decision == "block"
        assert (facts.take(), system.runs.stats()) == ([], {})


@pytest.mark.parametrize("event", EventName)
async def test_every_event_has_a_payload_with_a_real_transcript(workspace, event):
    copy = "import json, shutil, sys; shutil.copy(json.load(sys.stdin)['transcript_path'], 'copy')"
    workspace.hook(event, "python3", args=["-c", copy])
    assert outcomes((await fire(workspace, event)).lines) == ["passed"]
    assert '"role":"user"' in workspace.path("copy").read_text()


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (("pre_tool_use", "run_terminal_command"), {"tool_name": "Bash"}),
        (("BeforeTool", "replace"), {"hook_event_name": "PreToolUse", "tool_name": "Edit"}),
        (("preToolUse", "Shell", {"command": "ls"}), {"commands": [["ls"]]}),
        (("beforeReadFile",), {"tool_name": "Read"}),
        (("PreToolUse", "mcp_db_run_query"), {"tool_name": "mcp__db__run_query"}),
        (("PreToolUse", "WebFetch", {"url": "x"}), {"tool_input": {"url": "x", "prompt": ""}}),
        (("PreToolUse", None, {"content": "x"}), {"tool_name": "Write"}),
        (("PreToolUse", None, {"tool_name": "Glob", "tool_input": {"pattern": "*"}}), {"tool_name": "Glob"}),
        (("PostToolUseFailure", "Bash"), {"exit_code": 1}),
        (("BeforeAgent", None, {"prompt": "hi"}), {"prompt": "hi"}),
        (("SessionStart", None, {"source": "resume"}), {"source": "resume"}),
        (("UserPromptSubmit", None, {"hook_event_name": "x", "cwd": "/", "prompt": "hi"}), {"prompt": "hi"}),
        (("PreCompact", None, {"custom_instructions": None}), {"custom_instructions": None}),
        (("Stop", None, {"stop_hook_active": True}), {"stop_hook_active": True}),
        (
            ("PostToolUse", "db__query", {"tool_input": {}, "tool_response": "1 row"}),
            {"tool_response": "1 row"},
        ),
        (
            ("PostToolUseFailure", "Bash", {"tool_input": {}, "error": "Exit code 9"}),
            {"error": "Exit code 9"},
        ),
        (("SubagentStop", None, {"agent_type": "reviewer"}), {"agent_type": "reviewer"}),
    ],
)
async def test_any_dialects_names_reach_the_payload(workspace, case, expected):
    for event in EventName:
        workspace.hook(event, "cat > ~/payload")
    await fire(workspace, *case)
    assert json.loads(workspace.path("~/payload").read_text()).items() >= expected.items()


async def test_a_whole_payload_gives_the_changed_files_and_the_agent(workspace):
    workspace.hook("PostToolUse", "exit 2", paths=["*.py"], agents=["reviewer"])
    payload = {"tool_input": {"command": "make"}, "changed_files": ["a.py"], "agent_type": "reviewer"}
    assert outcomes((await fire(workspace, "PostToolUse", None, payload)).lines) == ["blocked"]


def test_optional_arguments_count_in_guessing_the_tool(workspace):
    event = make_event(HookSystem(workspace.places), "PreToolUse", None, {"file_path": "a", "limit": 5})
    assert event.tool.name == "read_file"


async def test_changed_files_can_be_given_or_follow_from_the_tool(workspace):
    for event in ("Stop", "PostToolUse"):
        workspace.hook(event, type="block", paths=["**/*.py"])
    assert (await fire(workspace, "Stop")).decision == "pass"
    assert (await fire(workspace, "Stop", None, {"changed_files": ["a.py"]})).decision == "block"
    assert (await fire(workspace, "PostToolUse", "Write", {"file_path": "a.py"})).decision == "block"


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (("PreToolUs",), "Did you mean PreToolUse?"),
        (("Lunch",), "The events are SessionStart"),
        (("BeforeToolSelection",), "no counterpart of Gemini CLI's BeforeToolSelection"),
        (("PreToolUse", "bash"), "Did you mean Bash?"),
        (("PreToolUse", "Hammer"), "The tools are Bash"),
        (("PreToolUse", "Bash", {"cmd": "ls"}), "command is missing"),
        (("PreToolUse", "Bash", {"command": 1}), "command must be text"),
        (("Stop", "Bash"), "not about a tool"),
        (("Stop", None, {"changed_files": "a"}), "must be a list"),
        (("Stop", None, {"prompt": "a"}), "It takes last_assistant_message, changed_files"),
        (("Stop", None, {"stop_hook_active": 1}), "must be true or false"),
        (("SessionStart", None, {"source": "x"}), "one of startup"),
        (("SubagentStop", None, {"agent_type": None}), "agent_type must be text"),
    ],
)
async def test_a_case_that_makes_no_sense_gets_a_plain_message(workspace, case, expected):
    with pytest.raises(HookError) as raised:
        await fire(workspace, *case)
    assert expected in str(raised.value)


async def test_why_gives_the_record_and_the_reasons_and_runs_nothing(workspace):
    workspace.hook("PreToolUse", "echo x >> runs; echo no >&2; exit 2", matcher="Bash")
    workspace.hook("PreToolUse", "true", matcher="Write")
    workspace.hook("PostToolUse", "true")
    doomed = workspace.hook("PreToolUse", type="inject_context", message="Hi", file="~/.matcha/hooks/z.json")
    call = call_named("Bash", {"command": "ls"}, "call_1")
    async with aclosing(HookSystem(workspace.places)) as system:
        await system.dispatch(Event(EventName.PRE_TOOL_USE, tool=call, chat=Chat(session_id="a")))
        doomed.unlink()
        system.catalog.reload()
        lines = why(system, call)
        assert outcomes(lines) == ["blocked", "not matched", "not run", "reminded"]
        assert "since changed or deleted" in lines[3].hook.label
        assert outcomes(why(system, call, session_id="b")) == ["not run", "not matched", "not run"]
    assert workspace.path("runs").read_text() == "x\n"


def tool_case(workspace, **given):
    system = HookSystem(workspace.places)
    context = ToolContext(places=system.places, chat=Chat(), agent=Agent(), ask=None, on_output=print)
    return call_named("test_hook", {"id": system.catalog.hooks[0].id} | given), context


async def test_the_models_tool_runs_one_hook_and_shows_its_command(workspace):
    workspace.hook("PreToolUse", "grep -q secret && exit 2; true", matcher="Write")
    workspace.hook("PreToolUse", "touch other")
    caught, let_by = (tool_case(workspace, input={"file_path": name}) for name in ("secret", "a"))
    assert (
        TestHookTool(HookSystem(workspace.places)).preview(*caught)[0].text
        == "grep -q secret && exit 2; true"
    )
    assert "Decision: block" in (await TestHookTool(HookSystem(workspace.places)).run(*caught)).text
    assert "Decision: pass" in (await TestHookTool(HookSystem(workspace.places)).run(*let_by)).text
    assert (
        "not matched"
        in (await TestHookTool(HookSystem(workspace.places)).run(*tool_case(workspace, tool="Bash"))).text
    )
    assert not workspace.path("other").exists()


async def test_the_models_tool_refuses_a_hook_that_is_not_active(workspace):
    workspace.hook("Stop", "true", file=".matcha/hooks/a.json")
    with pytest.raises(ToolError, match="this one is untrusted"):
        await TestHookTool(HookSystem(workspace.places)).run(*tool_case(workspace))
    with pytest.raises(ToolError, match="no longer exists"):
        TestHookTool(HookSystem(workspace.places)).preview(*tool_case(workspace, id="gone"))


@pytest.mark.parametrize(
    ("event", "fields", "stats", "expected"),
    [
        ("PreToolUse", {}, None, "never fired"),
        ("PreToolUse", {"enabled": False}, None, ""),
        ("PreToolUse", {}, {}, ""),
        ("PreToolUse", {}, {"median_ms": 800}, "each PreToolUse waits 0.8 s"),
        ("PreToolUse", {"async": True}, {"median_ms": 800}, ""),
        ("Stop", {}, {"median_ms": 20_000}, ""),
        ("Stop", {}, {"median_ms": 55_000}, "of its 60 s timeout"),
        ("PreToolUse", {}, {"noisy_passes": 9}, "exited 0 while printing"),
        ("SessionEnd", {}, {"noisy_passes": 9}, ""),
        ("PreToolUse", {}, {"failures": 8}, "failed 8 of 10 runs"),
    ],
)
def test_advice(workspace, event, fields, stats, expected):
    workspace.hook(event, "true", **fields)
    healthy = {"runs": 10, "blocks": 0, "failures": 0, "last_run": 0, "median_ms": 9, "noisy_passes": 0}
    found = advice(
        HookSystem(workspace.places).catalog.hooks[0], None if stats is None else RunStats(**healthy | stats)
    )
    assert [expected in sentence for sentence in found] == ([True] if expected else [])
