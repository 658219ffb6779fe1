"""Reading one answer, and combining several."""

import json

import pytest

from hooks_core.domain.events import Agent, Event, ToolCall
from hooks_core.system import HookSystem
from tests.support.engine import Person, after_shell, before_shell, event, fire, outcomes, states


def specific(**fields):
    return {"hookSpecificOutput": fields}


def appends(word):
    """A hook that rewrites the command by adding `word`, and logs what it saw."""
    code = (
        "import json,sys; c=json.load(sys.stdin)['tool_input']['command']; "
        f"open('{word}.log','a').write(c+chr(10)); "
        f"print(json.dumps(dict(updatedInput=dict(command=c+' {word}'))))"
    )
    return f'python3 -c "{code}"'


@pytest.mark.parametrize(
    ("stdout", "code", "decision", "reason"),
    [
        ("", 0, "pass", ""),
        ("chatter", 0, "pass", ""),
        ("", 2, "block", "stderr"),
        ('{"decision": "allow"}', 0, "pass", ""),
        ('{"permissionDecision": "allow"}', 0, "allow", ""),
        ('{"permissionDecision": "allow"}', 2, "block", "stderr"),
        ('{"permissionDecision": "allow"}', 1, "pass", ""),
        ('{"decision": "deny", "reason": "json"}', 2, "block", "json"),
        ('{"decision": "DENY", "reason": "json", "extra": 1}', 7, "block", "json"),
        ('{"decision":"block", "hookSpecificOutput":{"permissionDecision":"allow"}}', 0, "block", "stderr"),
        (json.dumps(specific(permissionDecision="ask", permissionDecisionReason="sure?")), 0, "ask", "sure?"),
        ('hi {\n{"log": 1}\n{\n "decision": "block", "reason": "a", "x":\n{"y": 1}\n}\nbye', 0, "block", "a"),
        ('\ufeff{"decision": "block", "reason": "two\nlines"}', 0, "block", "two\nlines"),
        ('{"continue": false, "stopReason": "enough"}', 0, "halt", "enough"),
    ],
)  # fmt: skip
async def test_what_a_guard_prints_decides(workspace, stdout, code, decision, reason):
    workspace.write("out", stdout)
    workspace.hook("PreToolUse", f"cat out; echo stderr >&2; exit {code}")
    verdict = await fire(workspace, before_shell())
    assert (verdict.decision, verdict.reason) == (decision, reason)


@pytest.mark.parametrize(
    ("happening", "stdout", "failure"),
    [
        (before_shell(), '{"decision": "denny"}', "decision denny"),
        (before_shell(), "{'decision': 'deny'}", "not valid JSON"),
        (after_shell(), '{"decision": "ask"}', "PostToolUse cannot"),
        (event("SessionEnd"), '{"decision": "block"}', "SessionEnd cannot"),
        (event("Stop"), '{"updatedInput": {}}', "no effect at Stop"),
    ],
)
async def test_an_answer_that_cannot_be_honoured_is_a_failure(workspace, happening, stdout, failure):
    workspace.write("out", stdout)
    workspace.hook(happening.name, "cat out")
    verdict = await fire(workspace, happening)
    assert (verdict.decision, outcomes(verdict)) == ("pass", ["failed"])
    assert failure in verdict.runs[0].failure


async def test_unknown_keys_are_named_and_a_message_is_for_the_user_only(workspace):
    workspace.hook("PreToolUse", answer={"systemMessage": "hello", "severity": "high"})
    verdict = await fire(workspace, before_shell())
    assert (verdict.reminders, verdict.runs[0].message) == ((), "hello")
    assert verdict.runs[0].notes == ("Ignored keys: severity",)


async def test_plain_stdout_is_a_reminder_cut_visibly(workspace):
    workspace.hook("UserPromptSubmit", "seq 100000")
    workspace.hook("UserPromptSubmit", answer={"name": "shop"})
    long, data = (await fire(workspace, event("UserPromptSubmit"))).reminders
    assert long.startswith("1\n2\n")
    assert long[10_000:].startswith("\n[cut: ")
    assert data == '{"name": "shop"}'


async def test_a_failing_test_run_is_a_useful_gate(workspace):
    workspace.hook("Stop", "seq 100000; echo 1 failed; echo 'make: Error 1' >&2; exit 2")
    reason = (await fire(workspace, event("Stop"))).reason
    assert (reason.splitlines()[0], reason.splitlines()[-1]) == ("make: Error 1", "1 failed")


@pytest.mark.parametrize(
    ("handler", "blocked"),
    [
        ({"command": "exit 2"}, False),
        ({"command": "exit 1", "onFailure": "block"}, False),
        ({"answer": {"decision": "block"}}, True),
        ({"type": "block"}, True),
    ],
)
async def test_only_an_explicit_block_stops_a_session(workspace, handler, blocked):
    workspace.hook("SessionStart", **handler)
    verdict = await fire(workspace, event("SessionStart"))
    assert (verdict.blocked, outcomes(verdict)) == (blocked, ["blocked" if blocked else "failed"])


async def test_output_can_be_replaced(workspace):
    workspace.hook("PostToolUse", answer=specific(updatedToolOutput={"stdout": "hidden", "stderr": ""}))
    assert (await fire(workspace, after_shell(output="secret"))).updated_output == "hidden"


def redactor(workspace, word, also=""):
    script = workspace.write(
        f"~/{word}.py",
        "import json, sys\n"
        "text = json.load(sys.stdin)['tool_response']['stdout']\n"
        f"if {word!r} in text:\n"
        f"    print(json.dumps({{'updatedToolOutput': text.replace({word!r}, '*'), {also}}}))\n",
    )
    return f"python3 {script}"


async def test_replacements_chain_and_only_replacers_run_again(workspace):
    for word in ("key", "mail", "key2"):
        workspace.hook("PostToolUse", redactor(workspace, word))
    workspace.hook("PostToolUse", "echo >> ~/logged")
    verdict = await fire(workspace, after_shell(output="key2 and mail"))
    assert verdict.updated_output == "*2 and *"
    assert workspace.path("~/logged").read_text() == "\n"


async def test_a_block_on_the_real_output_outlives_an_earlier_replacement(workspace):
    workspace.hook("PostToolUse", redactor(workspace, "key"))
    workspace.hook("PostToolUse", redactor(workspace, "key2", "'decision': 'block', 'reason': 'a leak'"))
    verdict = await fire(workspace, after_shell(output="key2"))
    assert (verdict.updated_output, verdict.reason) == ("*2", "a leak")


async def test_a_withheld_result_stays_withheld_after_a_replacement(workspace):
    workspace.hook("PostToolUse", redactor(workspace, "key"))
    workspace.hook("PostToolUse", "grep -q key && echo no >&2 && exit 2", file="~/.codex/hooks.json")
    assert "withheld" in (await fire(workspace, after_shell(output="a key"))).updated_output


async def test_the_strongest_answer_wins_and_all_reasons_keep_hook_order(workspace):
    workspace.hook("PreToolUse", "until test -e b; do sleep 0.01; done; echo first >&2; exit 2")
    workspace.hook(
        "PreToolUse", "touch b", answer={"permissionDecision": "allow", "additionalContext": "note"}
    )
    workspace.hook("PreToolUse", type="ask", reason="second")
    verdict = await fire(workspace, before_shell())
    assert (verdict.decision, verdict.reasons, verdict.reminders) == ("block", ("first", "second"), ("note",))


async def test_with_halting_off_a_halt_is_recorded_and_a_block_stands(workspace):
    workspace.write("~/.matcha/config.toml", "[hooks]\nhalt = false")
    workspace.hook("PreToolUse", answer={"continue": False})
    workspace.hook("PreToolUse", type="block", halt=True)
    verdict = await fire(workspace, before_shell())
    assert (verdict.decision, outcomes(verdict)) == ("block", ["stop", "blocked"])


async def test_rewrites_chain_and_a_rewriter_then_only_guards(workspace):
    workspace.hook("PreToolUse", appends("a"))
    workspace.hook("PreToolUse", appends("b"))
    verdict = await fire(workspace, before_shell("x"))
    assert (verdict.decision, verdict.updated_input) == ("pass", {"command": "x a b"})
    assert workspace.path("a.log").read_text().splitlines() == ["x", "x a b"]
    assert workspace.path("b.log").read_text().splitlines() == ["x", "x a"]
    assert outcomes(verdict).count("rewrote") == 2


async def test_filters_are_tested_again_on_the_rewritten_input(workspace):
    workspace.hook("PreToolUse", type="block", reason="no pushing", **{"if": "Bash(git push *)"})
    workspace.hook("PreToolUse", answer={"updatedInput": {"command": "git push -f"}})
    assert (await fire(workspace, before_shell())).reasons == ("no pushing",)


async def test_an_allow_does_not_cover_input_that_its_hook_never_saw(workspace):
    workspace.hook("PreToolUse", answer={"permissionDecision": "allow"}, **{"if": "Bash(ls *)"})
    workspace.hook("PreToolUse", answer={"updatedInput": {"command": "rm a"}})
    verdict = await fire(workspace, before_shell("ls a"))
    assert (verdict.decision, verdict.updated_input) == ("pass", {"command": "rm a"})


@pytest.mark.parametrize("rewrite", [{"cmd": "ls"}, {"command": 5}, "ls"])
async def test_a_rewrite_that_does_not_fit_blocks_the_call(workspace, rewrite):
    workspace.hook("PreToolUse", answer={"updatedInput": rewrite})
    assert (await fire(workspace, before_shell())).blocked


async def test_a_rewrite_made_while_approving_must_pass_the_guards(workspace):
    grant = specific(decision={"behavior": "allow", "updatedInput": {"command": "rm a"}})
    workspace.hook("PermissionRequest", answer=grant)
    workspace.hook("PreToolUse", type="block", reason="no rm", **{"if": "Bash(rm *)"})
    verdict = await fire(workspace, event("PermissionRequest", tool=before_shell().tool))
    assert (verdict.decision, verdict.reasons) == ("block", ("no rm",))


async def test_an_async_hook_runs_once_on_the_final_input(workspace):
    workspace.hook("PreToolUse", "cat >> seen", **{"async": True})
    workspace.hook("PreToolUse", appends("a"))
    await fire(workspace, before_shell("x"))
    assert json.loads(workspace.path("seen").read_text())["tool_input"] == {"command": "x a"}


async def test_the_same_command_runs_once_whatever_its_matchers(workspace):
    for matcher in ("Bash", "run_terminal_command", ".*"):
        workspace.hook("PreToolUse", "echo >> count", matcher=matcher)
    workspace.hook("PreToolUse", "echo >> count", env={"OTHER": "1"})
    await fire(workspace, before_shell())
    assert workspace.path("count").read_text() == "\n\n"


@pytest.mark.parametrize(
    ("handler", "outcome"),
    [
        ({"command": "exit 2"}, "would have blocked"),
        ({"type": "block", "halt": True}, "would have blocked"),
        ({"type": "ask"}, "would have asked"),
        ({"answer": {"updatedInput": {"command": "x"}}}, "would have rewritten"),
        ({"answer": {"permissionDecision": "allow"}}, "passed"),
    ],
)
async def test_a_watching_hook_decides_nothing(workspace, handler, outcome):
    workspace.hook("PreToolUse", watchOnly=True, **handler)
    verdict = await fire(workspace, before_shell())
    assert (verdict.decision, verdict.updated_input, outcomes(verdict)) == ("pass", None, [outcome])


@pytest.mark.parametrize(
    ("agents", "blocked"), [(None, [True, True]), (["main"], [True, False]), ([], [False, False])]
)
async def test_agents_narrow_a_hook(workspace, agents, blocked):
    workspace.hook("PreToolUse", type="block", agents=agents)
    askers = (Agent(), Agent(name="reviewer", id="a1"))
    assert [(await fire(workspace, before_shell(agent=agent))).blocked for agent in askers] == blocked


@pytest.mark.parametrize(
    ("paths", "runs"),
    [
        (["**/*.py"], True),
        (["src/"], True),
        (["*.{py,js}"], True),
        (["docs/**"], False),
        (["!src/**"], False),
    ],
)
async def test_paths_look_at_changed_files_or_the_file_about_to_change(workspace, paths, runs):
    file = workspace.path("src/deep/a.py")
    workspace.hook("PostToolUse", type="block", paths=paths)
    workspace.hook("PreToolUse", type="block", paths=paths)
    write = Event("PreToolUse", tool=ToolCall("write_file", {"file_path": str(file), "content": ""}))
    assert (await fire(workspace, after_shell(changed_files=(file,)))).blocked is runs
    assert (await fire(workspace, write)).blocked is runs
    assert not (await fire(workspace, after_shell())).blocked


async def test_a_guard_can_fail_closed(workspace):
    workspace.hook("PreToolUse", "exit 1", onFailure="block")
    verdict = await fire(workspace, before_shell())
    assert (verdict.decision, verdict.runs[0].failure) == ("block", "exit code 1")


@pytest.mark.parametrize(
    ("choices", "reasons", "state"),
    [([], 1, "active"), (["go_once"], 0, "active"), (["retry"], 0, "active"), (["disable"], 0, "disabled")],
)
async def test_a_broken_guard_can_ask_what_to_do(workspace, choices, reasons, state):
    workspace.hook("PreToolUse", "test -e tried || { touch tried; exit 1; }", onFailure="ask")
    person = Person(*choices)
    system = HookSystem(workspace.places, approver=person, log=False)
    verdict = await system.dispatch(before_shell())
    assert (len(verdict.reasons), states(system), len(person.questions)) == (reasons, [state], 1)


async def test_a_key_that_a_hook_prints_is_not_recorded(workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789abcdef")
    workspace.hook("PreToolUse", "env; echo key $OPENAI_API_KEY >&2; exit 2")
    (run,) = (await fire(workspace, before_shell())).runs
    assert (run.reason, "sk-0123" in repr(run)) == ("key ***", False)
