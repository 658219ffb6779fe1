"""The installed `matcha -p`: its output, exit codes and signals."""

import json
import os
import signal
import subprocess

import pytest

from tests.support.chat import json_lines
from tests.support.model_server import ModelServer
from tests.support.real_terminal import RealTerminal
from tests.support.scripted import call, say, shell
from tests.support.waiting import wait_until
from tests.support.workspace import MATCHA, PROJECT_FILE


def test_the_answer_goes_to_stdout_and_refusals_to_stderr(workspace):
    workspace.hook("PreToolUse", type="ask", reason="Sure\x1b[2J?")
    with ModelServer([shell("touch ran"), say("All \x1b[31mgood")]) as server:
        done = workspace.matcha("-p", "review", input="PIPED", env=server.environment())
    assert (done.returncode, done.stdout) == (0, "All good\n")
    assert "Run this command?" in done.stderr
    assert "Sure" in done.stderr
    assert "\x1b" not in done.stderr
    assert server.saw("review\n\nPIPED")


@pytest.mark.parametrize("fields", [{"matcher": "git push"}, {"if": "Bash(read_file)"}, {"event": "Push"}])
def test_a_hook_that_was_sent_back_is_told_whatever_the_model_says(workspace, fields):
    given = {"scope": "user", "event": "PreToolUse", "type": "block", "reason": "No"} | fields
    with ModelServer([call("create_hook", **given), say("Created it.")]) as server:
        done = workspace.matcha("-p", "go", "--permission-mode", "full-access", env=server.environment())
    assert done.stderr.startswith("create_hook failed: Nothing was written")
    assert "How to write a hook" not in done.stderr


@pytest.mark.parametrize(
    ("words", "code", "told"),
    [
        (["-p", "go"], 1, "No model is set"),
        (["-p", "go", "--resume", "nope"], 1, "no chat"),
        (["-p"], 2, "needs a prompt"),
        (["-p", "/nope"], 2, "no command"),
        (["-p", "go", "--agent", "nope"], 2, "no agent"),
        (["go"], 2, "needs a terminal"),
    ],
)
def test_exit_codes(workspace, words, code, told):
    done = workspace.matcha(*words)
    assert (done.returncode, done.stdout) == (code, "")
    assert told in done.stderr


def test_a_plain_answer_loads_no_command_and_nothing_that_runs_hooks(workspace):
    with ModelServer([say("Hello")]) as server:
        done = workspace.matcha("-p", "go", env=server.environment() | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.stdout, "httpx2" in loaded) == ("Hello\n", True)
    unwanted = "matcha_tui.commands.table hooks_core.handlers.command hooks_core.shell.programs.wrappers"
    assert not loaded & {*unwanted.split(), "textual", "rich", "pydantic_ai"}


def test_a_kill_switch_exits_3_and_runs_once(workspace):
    workspace.hook("SessionStart", type="block", reason="Frozen")
    done = workspace.matcha("-p", "go")
    assert (done.returncode, done.stderr.count("blocked by SessionStart hook")) == (3, 1)


@pytest.mark.parametrize(("command", "times"), [("!true", 1), ("/clear", 1), ("/compact", 1), ("/mode", 0)])
def test_whatever_can_fire_hooks_says_which_are_not_trusted(workspace, command, times):
    workspace.hook("SessionStart", "touch ran", file=PROJECT_FILE)
    assert workspace.matcha("-p", command).stderr.count("not trusted") == times


def test_json_and_stream_json_give_the_same_events(workspace):
    whole = json.loads(workspace.matcha("-p", "!echo hi", "--output-format", "json").stdout)
    lines = workspace.matcha("-p", "--output-format", "stream-json", input="!echo hi").stdout.splitlines()
    assert (whole["result"], whole["ending"]) == ("hi", "finished")
    assert [event["type"] for event in whole["events"]] == ["session", "tool_call", "tool_result"]
    assert [json.loads(line)["type"] for line in lines] == ["session", "tool_call", "tool_result", "result"]


@pytest.mark.parametrize(
    ("number", "inherited"),
    # A script's background job starts with SIGINT ignored, and the tests may run under nohup.
    [(signal.SIGTERM, signal.SIG_DFL), (signal.SIGHUP, signal.SIG_DFL), (signal.SIGINT, signal.SIG_IGN)],
)
def test_a_signal_ends_the_children_and_fires_session_end_once(workspace, number, inherited):
    workspace.hook("SessionEnd", "cat >> ended")
    with subprocess.Popen(
        [MATCHA, "-p", "!echo $$ > new; mv new pid; exec sleep 100"],
        preexec_fn=lambda: signal.signal(number, inherited),
    ) as matcha:
        wait_until(workspace.path("pid").exists)
        matcha.send_signal(number)
    assert matcha.returncode == 128 + number
    assert len(json_lines(workspace.path("ended"))) == 1
    with pytest.raises(ProcessLookupError):
        os.kill(int(workspace.path("pid").read_text()), 0)


def test_ctrl_c_skips_a_slow_session_end_hook(workspace):
    workspace.hook("SessionEnd", "sleep 100", statusMessage="Uploading")
    with RealTerminal(workspace, "-p", "!true") as terminal:
        terminal.sees("Ctrl+C skips SessionEnd")
        terminal.type("\x03")
        assert terminal.exit_code() == 0
        assert "Uploading · interrupted" in terminal.text


def test_a_chat_killed_during_a_tool_call_continues(workspace):
    with ModelServer([shell("kill -9 $PPID"), say("Back")]) as server:
        killed = workspace.matcha("-p", "FIRST", "--permission-mode", "full-access", env=server.environment())
        resumed = workspace.matcha("-p", "again", "--continue", env=server.environment())
    assert (killed.returncode, resumed.returncode, resumed.stdout) == (-signal.SIGKILL, 0, "Back\n")
    assert "FIRST" in server.requests[-1].text
    assert server.saw("It may have run")
