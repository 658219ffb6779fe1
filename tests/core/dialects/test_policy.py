"""What holds for every foreign dialect."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hooks_core.dialects import dialect_named
from hooks_core.domain.verdict import Decision, Output
from tests.support.foreign import DENIED, FILES, Tool, call, event, outcome, says, specific

GUARDS = {"claude": "PreToolUse", "codex": "PreToolUse", "cursor": "preToolUse", "gemini": "BeforeTool"}
STARTS = dict.fromkeys(GUARDS, "SessionStart") | {"cursor": "sessionStart"}
DENIALS = {
    "claude": specific("PreToolUse", permissionDecision="deny"),
    "codex": specific("PreToolUse", permissionDecision="deny"),
    "cursor": {"permission": "deny"},
    "gemini": {"decision": "deny"},
}
ALLOWS = {name: json.loads(json.dumps(reply).replace("deny", "allow")) for name, reply in DENIALS.items()}


@pytest.fixture(params=GUARDS)
def tool(request, workspace):
    return Tool(workspace, request.param)


@pytest.mark.parametrize("form", ["{}", "Welcome to nvm\n{}", "\ufeff{}\r\n", "{}\ndone"])
async def test_a_plain_deny_survives_no_reason_a_stray_key_and_a_banner(tool, form):
    reply = json.dumps(DENIALS[tool.dialect] | {"metrics": {"ms": 3}}, indent=2)
    assert (await tool.verdict(GUARDS[tool.dialect], says(form.replace("{}", reply)))).blocked


@pytest.mark.parametrize("spelling", DENIALS)
async def test_a_deny_in_another_tools_spelling_denies(tool, spelling):
    assert (await tool.verdict(GUARDS[tool.dialect], says(DENIALS[spelling]))).blocked


async def test_a_silent_exit_2_denies(tool):
    assert (await tool.verdict(GUARDS[tool.dialect], "exit 2")).blocked


@pytest.mark.parametrize("command", ["python3 gone.py", "./gone.sh", "echo dying; kill -9 $$"])
async def test_a_hook_that_cannot_run_fails_and_does_not_deny(tool, command):
    assert outcome(await tool.verdict(GUARDS[tool.dialect], command))[0] == "failed"


async def test_only_claude_codes_allow_skips_the_card(tool):
    verdict = await tool.verdict(GUARDS[tool.dialect], says(ALLOWS[tool.dialect]))
    assert verdict.decision is (Decision.ALLOW if tool.dialect == "claude" else Decision.PASS)


@pytest.mark.parametrize(
    "command", [says(stderr="no", code=2), says({"decision": "block"}), says({"continue": False}), "exit 1"]
)
async def test_no_foreign_hook_blocks_the_session_and_none_is_dropped_silently(tool, command):
    verdict = await tool.verdict(STARTS[tool.dialect], command, onFailure="block", failClosed=True)
    assert not verdict.blocked
    assert verdict.runs[0].failure or verdict.runs[0].notes


def test_only_cursor_hears_of_refused_calls(tool):
    for native, triggers in dialect_named(tool.dialect).events.items():
        if "PostToolUseFailure" in triggers:
            tool.add(native, "true")
    assert tool.selects(event("PostToolUseFailure", result=DENIED)) == (tool.dialect == "cursor")


def test_events_with_no_counterpart_are_listed_with_the_reason(tool):
    lacking = [native for native, triggers in dialect_named(tool.dialect).events.items() if not triggers]
    for native in lacking:
        tool.add(native, "true")
    assert [(hook.state, hook.event in hook.state_reason) for hook in tool.hooks()] == [
        ("unsupported", True)
    ] * len(lacking)


@pytest.mark.parametrize("save", ["\ufeff{}", "// café\r\n{}\r\n", "/* notes */ {}"])
async def test_a_file_as_people_save_it_loads_the_same(tool, workspace, save):
    path = tool.add(GUARDS[tool.dialect], says(stderr="déjà vu", code=2), timeout="9000")
    text = json.dumps(json.loads(path.read_text()), indent=2, ensure_ascii=False).replace("\n", "\r\n")
    workspace.write(FILES[tool.dialect], save.replace("{}", text[:-1] + ",}"))
    assert outcome(await tool.fire(event("PreToolUse"))) == ("blocked", "déjà vu")


def test_a_bad_entry_is_skipped_alone_with_its_place(tool):
    native = GUARDS[tool.dialect]
    tool.add(native, "true", timeout="soon")
    tool.add(native, "false")
    catalog = tool.system().catalog
    assert [hook.state for hook in catalog.hooks] == ["invalid", "active"]
    assert catalog.problems[0].message.startswith(f"hooks.{native}[0]")


async def test_a_matcher_that_backtracks_without_end_is_a_failed_run(cursor):
    moment = event("PreToolUse", call("Bash", command="a" * 200 + "!"))
    verdict = await cursor.verdict("beforeShellExecution", "exit 2", moment, matcher=r"^(a|aa)+\1$")
    assert "took too long" in verdict.runs[0].failure


async def test_one_command_registered_for_several_tools_runs_once(workspace):
    for name, native in GUARDS.items():
        Tool(workspace, name).add(native, "echo x >> count", file=FILES[name].removeprefix("~/"))
    await Tool(workspace, "claude").fire(event("PreToolUse"))
    assert workspace.path("count").read_text() == "x\n"


def test_a_foreign_project_hook_waits_for_trust(tool):
    tool.add(GUARDS[tool.dialect], "true", file=FILES[tool.dialect].removeprefix("~/"))
    system = tool.system(full_access=False)
    assert [hook.state for hook in system.catalog.hooks] == ["untrusted"]
    system.trust.grant(system.trust.review())
    assert [hook.state for hook in system.catalog.hooks] == ["active"]


def test_the_foreign_setting_picks_the_tools(workspace):
    for name, native in GUARDS.items():
        Tool(workspace, name).add(native, f"echo {name}")
    workspace.write("~/.matcha/config.toml", '[hooks]\nforeign = ["codex", "gemini"]')
    running = [hook.dialect for hook in Tool(workspace, "claude").hooks() if hook.state == "active"]
    assert running == ["codex", "gemini"]


WORDS = st.sampled_from(
    [
        *("decision", "permission", "permissionDecision", "behavior", "continue", "deny", "allow", "ask"),
        *("hookSpecificOutput", "reason", "env", "followup_message", "additionalContext"),
        *("updatedInput", "updated_input", "tool_input", "updatedToolOutput"),
        *("command", "content", "file_path", "start_line", "end_line", "cwd", "dir_path"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=4)


def test_no_answer_crashes_a_dialect(workspace, tool):
    dialect = dialect_named(tool.dialect)
    for native, triggers in dialect.events.items():
        if triggers:
            tool.add(native, "true")
    hooks = tool.hooks()
    calls = [call(name, file_path="a", command="ls") for name in ("Bash", "Read", "Write", "Edit", "a__b")]

    @settings(
        max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
    )
    @given(OBJECTS, OBJECTS, st.sampled_from(calls), st.sampled_from([0, 1, 2]))
    def check(top, inner, tool_call, code):
        for hook in hooks:
            moment = event(hook.event, tool_call if "Tool" in hook.event else None)
            reply = specific(hook.native_event) | top
            if "hookSpecificOutput" not in top:
                reply["hookSpecificOutput"] |= inner
            answer = dialect.decode(
                hook, moment, Output(exit_code=code, stdout=json.dumps(reply)), workspace.places
            )
            assert isinstance(answer.updated_input, dict | None)

    check()
