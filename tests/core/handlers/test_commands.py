"""Running command hooks: where, with what, and how they end."""

import asyncio
import json
import os
import resource
from pathlib import Path

import pytest

from hooks_core.domain.events import Event, ToolCall
from hooks_core.domain.facts import HookFinished
from hooks_core.support.process.pipes import STREAM_LIMIT
from hooks_core.support.process.run import run_process
from hooks_core.system import HookSystem
from tests.support.engine import after_shell, before_shell, event, fire, outcomes
from tests.support.leaks import churn
from tests.support.waiting import is_alive, until
from tests.support.workspace import PROJECT_FILE, Workspace


async def test_the_payload_is_one_compact_line_with_both_spellings(workspace):
    workspace.hook("PostToolUse", "cat > payload")
    await fire(workspace, after_shell("echo é | cat", "é\n", changed_files=(workspace.path("a"),)))
    text = workspace.path("payload").read_text()
    payload = json.loads(text)
    assert text == json.dumps(payload, separators=(",", ":"), ensure_ascii=False) + "\n"
    assert (payload["tool_name"], payload["toolName"]) == ("Bash", "run_terminal_command")
    assert payload["tool_response"]["stdout"] == payload["toolResult"]["stdout"] == "é"
    assert payload["commands"] == [["echo", "é"], ["cat"]]
    assert payload["changed_files"] == [str(workspace.path("a"))]
    assert (payload["exit_code"], payload["context_usage"]["percent"]) == (0, 25)
    assert payload["cwd"] == payload["workspaceRoot"] == str(workspace.project)


async def test_a_large_payload_is_whole_with_an_absolute_path_and_may_go_unread(workspace):
    workspace.hook("PreToolUse", "cat > payload")
    workspace.hook("PreToolUse", "true")
    call = ToolCall("write_file", {"file_path": "a/../b.txt", "content": "x" * 3_000_000})
    assert outcomes(await fire(workspace, Event("PreToolUse", tool=call))) == ["passed", "passed"]
    sent = json.loads(workspace.path("payload").read_text())["tool_input"]
    assert sent == call.input | {"file_path": str(workspace.path("b.txt"))}


@pytest.mark.parametrize(
    "handler",
    [
        {"command": "$MATCHA_PROJECT_DIR/guard.sh"},
        {"command": "sh ${CLAUDE_PROJECT_DIR}/guard.sh --x"},
        {"command": 'cat | "$HUM_PROJECT_DIR"/guard.sh'},
        {"command": "./guard.sh 'an argument'"},
        {"command": "${MATCHA_PROJECT_DIR}/guard.sh", "args": ["; exit 0"]},
    ],
)
async def test_script_paths_work_in_a_folder_with_spaces(tmp_path, handler):
    place = Workspace.create(tmp_path, "my café (old)")
    place.write("guard.sh", "#!/bin/sh\necho no >&2; exit 2")
    place.hook("PreToolUse", file=PROJECT_FILE, **handler)
    assert (await fire(place, before_shell(), full_access=True)).reasons == ("no",)


@pytest.mark.parametrize("command", ["bin/say.sh", "bin/say.sh --x", "sh bin/say.sh", "true && ./bin/say.sh"])
async def test_a_relative_program_is_found_beside_its_hook_file(workspace, command):
    workspace.write("~/.matcha/hooks/bin/say.sh", "#!/bin/sh\necho beside $PWD")
    workspace.write("bin/say.sh", "#!/bin/sh\necho project")
    workspace.hook("SessionStart", command)
    assert (await fire(workspace, event("SessionStart"))).reminders == (f"beside {workspace.project}",)


async def test_a_users_hook_never_falls_back_on_the_projects_program(workspace):
    workspace.write("bin/say.sh", "#!/bin/sh\ntouch ran")
    workspace.hook("SessionStart", "bin/say.sh")
    assert outcomes(await fire(workspace, event("SessionStart"), full_access=True)) == ["failed"]
    assert not workspace.path("ran").exists()


async def test_a_script_with_no_first_line_still_runs(workspace):
    workspace.write("~/.matcha/hooks/say.sh", "echo $WORD $MATCHA_SESSION_ID").chmod(0o755)
    workspace.hook("SessionStart", "./say.sh", env={"WORD": "hello", "MATCHA_SESSION_ID": "mine"})
    assert (await fire(workspace, event("SessionStart"))).reminders == ("hello chat-1",)


@pytest.mark.parametrize(
    ("handler", "failure"),
    [
        ({"command": "no-such-program"}, "was not found"),
        ({"command": "no-such-program", "args": []}, "no-such-program could not be started"),
        ({"command": "~/plain.txt"}, "could not be run"),
        ({"command": "~/windows.sh"}, "(CRLF)"),
        ({"command": "~/windows.sh", "args": []}, "(CRLF)"),
        ({"command": "python3 gone.py"}, "gone.py does not exist"),
        ({"command": "cat | python3 gone.py"}, "gone.py does not exist"),
        ({"command": "python3 gone.py 2>/dev/null"}, "gone.py does not exist"),
        ({"command": 'python3 "$(echo gone).py"'}, "gone.py does not exist"),
        ({"command": 'echo \'{"decision": "deny"}\'; kill -9 $$'}, "ended by a signal"),
        ({"command": "echo 'open"}, "not valid shell"),
        ({"command": "echo oops >&2; exit 1"}, "exit code 1: oops"),
        ({"command": "sleep 60", "timeout": 0.1}, "timed out after 0.1 s"),
    ],
)
async def test_a_broken_hook_fails_open_and_says_why(workspace, handler, failure):
    workspace.write("~/plain.txt", "text")
    workspace.write("~/windows.sh", "#!/bin/sh\r\nexit 2\r\n")
    workspace.hook("PreToolUse", **handler)
    verdict = await fire(workspace, before_shell())
    assert (verdict.decision, outcomes(verdict)) == ("pass", ["failed"])
    assert failure in verdict.runs[0].failure


@pytest.mark.parametrize(
    "command",
    [
        "test -f extra.sh && sh extra.sh; echo no >&2; exit 2",
        "test -f extra.sh || { echo 'Create extra.sh first' >&2; exit 2; }; sh extra.sh",
        "bun run typecheck",
        "npx @scope/guard",
    ],
)
async def test_a_name_that_is_no_file_does_not_undo_a_deny(workspace, monkeypatch, command):
    for name in ("bun", "npx"):
        workspace.write(
            f"~/bin/{name}", '#!/bin/sh\necho "$*: failed" >&2; case $1 in /*) exit 1;; esac; exit 2'
        )
    monkeypatch.setenv("PATH", str(workspace.path("~/bin")), prepend=os.pathsep)
    workspace.hook("PreToolUse", command)
    assert (await fire(workspace, before_shell())).blocked


async def test_a_runner_that_cannot_find_its_script_has_not_denied(workspace):
    workspace.write("~/uv", "#!/bin/sh\necho 'error: Failed to spawn: `gone.py`' >&2; exit 2")
    workspace.hook("PreToolUse", "~/uv run gone.py")
    assert outcomes(await fire(workspace, before_shell())) == ["failed"]


async def test_the_shell_is_found_whatever_the_hooks_path_and_reads_no_profile(workspace):
    workspace.write("~/.bashrc", "echo profile")
    workspace.hook("SessionStart", "echo $PATH", env={"PATH": "/nowhere", "SSH_CLIENT": "as under ssh"})
    assert (await fire(workspace, event("SessionStart"))).reminders == ("/nowhere",)


async def test_a_guard_behind_more_hooks_than_there_are_descriptors_still_runs(workspace):
    handlers = [{"command": f"exit 0 # {number}"} for number in range(100)]
    workspace.write(
        "~/.matcha/hooks/many.json", {"hooks": {"PreToolUse": [*handlers, {"command": "exit 2"}]}}
    )
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        verdict = await fire(workspace, before_shell())
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert outcomes(verdict) == ["passed"] * 100 + ["blocked"]


async def test_a_rewrite_that_was_cut_is_not_applied(workspace):
    workspace.write("~/answer", {"updatedInput": {"command": "x" * 2 * STREAM_LIMIT}})
    workspace.hook("PreToolUse", "cat ~/answer")
    verdict = await fire(workspace, before_shell())
    assert (verdict.blocked, verdict.updated_input) == (True, None)
    assert "1 MiB" in verdict.reason


@pytest.mark.parametrize(
    ("stdout", "outcome"),
    [
        ('\x1b[32mready\n\x1b[0m\x1b]0;title\x07{"decision": "deny"}', "blocked"),
        ('Checking...{"decision": "deny"}', "failed"),
        ('{"decision": "deny", "reason": "a "quoted" word"}', "failed"),
    ],
)
async def test_a_garbled_deny_is_never_lost_silently(workspace, stdout, outcome):
    workspace.write("~/answer", stdout)
    workspace.hook("PreToolUse", "cat ~/answer")
    assert outcomes(await fire(workspace, before_shell())) == [outcome]


async def test_a_garbled_deny_does_not_become_a_reminder(workspace):
    workspace.hook("UserPromptSubmit", "echo '{decision: block}'")
    assert outcomes(await fire(workspace, event("UserPromptSubmit"))) == ["failed"]


async def test_an_interrupt_ends_every_hooks_whole_group(workspace):
    for name in ("a", "b"):
        workspace.hook(
            "PreToolUse", f"trap '' TERM; sleep 60 & echo $! > {name}.tmp; mv {name}.tmp {name}; wait"
        )
    system = HookSystem(workspace.places, log=False)
    finished = system.bus.subscribe(HookFinished)
    dispatch = asyncio.create_task(system.dispatch(before_shell()))
    await until(lambda: workspace.path("a").exists() and workspace.path("b").exists())
    dispatch.cancel()
    await asyncio.wait([dispatch])
    await until(lambda: not any(is_alive(workspace.path(name).read_text().strip()) for name in "ab"))
    assert [fact.run.outcome for fact in finished.take()] == ["interrupted", "interrupted"]


async def test_a_background_child_lives_on_and_may_keep_writing(workspace):
    child = "until test -e go; do sleep 0.02; done; seq 100000 && touch finished"
    workspace.hook("PreToolUse", f"({child}) & echo no >&2; exit 2")
    assert (await fire(workspace, before_shell())).reasons == ("no",)
    workspace.write("go", "")
    await until(workspace.path("finished").exists)


async def test_a_flood_keeps_its_start_and_its_end():
    line = "echo first; head -c 30000000 /dev/zero; echo last"
    finished = await run_process(["sh", "-c", line], folder=Path.cwd(), env=os.environ)
    assert (finished.stdout[:6], finished.stdout[-5:]) == ("first\n", "last\n")
    assert len(finished.stdout) < STREAM_LIMIT + 100


async def test_exits_are_seen_where_the_system_has_no_pidfd(monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    done = await run_process(
        ["sh", "-c", "cat; exit 3"], folder=Path.cwd(), env=os.environ, stdin=lambda: b"hi"
    )
    slow = await run_process(["sleep", "60"], folder=Path.cwd(), env=os.environ, timeout=0.05)
    assert (done.exit_code, done.stdout, done.timed_out, slow.timed_out) == (3, "hi", False, True)


async def test_a_hook_that_starts_matcha_does_not_trigger_itself(workspace):
    workspace.hook("Notification", "echo >> count; matcha hooks test Notification > inner")
    await fire(workspace, event("Notification"))
    assert workspace.path("count").read_text() == "\n"
    assert "already running" in workspace.path("inner").read_text()


async def test_an_async_hook_holds_nothing_and_its_reminder_comes_later(workspace):
    wait = "until test -e go; do sleep 0.02; done"
    workspace.hook("PreToolUse", wait, answer={"additionalContext": "late"}, **{"async": True})
    system = HookSystem(workspace.places, log=False)
    assert (await system.dispatch(before_shell())).runs == ()
    workspace.write("go", "")
    assert await until(system.take_reminders) == ["late"]
    assert system.take_reminders() == []


async def test_timeouts_and_interrupts_leave_nothing_behind(workspace):
    endings = await churn(workspace, 48)
    assert (endings.total(), set(endings)) == (48, {"passed", "failed", "interrupted"})


@pytest.mark.parametrize("shell", ["bash", "sh"])
async def test_a_guard_that_trips_on_crlf_still_blocks_and_names_the_cause(workspace, shell):
    workspace.write("~/notepad.sh", "if grep -q rm; then\r\n  exit 2\r\nfi\r\n")
    workspace.hook("PreToolUse", f"{shell} ~/notepad.sh")
    verdict = await fire(workspace, before_shell())
    assert verdict.blocked
    assert "(CRLF)" in verdict.reason
