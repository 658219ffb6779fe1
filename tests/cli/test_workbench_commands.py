import json
import os
from unittest import mock

import pytest

from hooks_core.domain.tools import call_named
from hooks_core.records import kinds
from hooks_core.records.lines import to_line
from matcha_tui.cli import main


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setattr(main, "gc", mock.Mock())

    def run(*words):
        monkeypatch.setattr("sys.argv", ["matcha", "hooks", *words])
        return main.main(), *capsys.readouterr()

    return run


@pytest.fixture
def chat(workspace):
    calls = [call_named("Bash", {"command": line}, f"call_{line[0]}") for line in ("make \x1b[2J", "ls")]
    workspace.write(
        str(workspace.places.chats / "a.jsonl"), to_line(kinds.ReplyRecord((), tuple(calls))) + "\n{"
    )


def test_check_exits_1_on_problems_and_its_json_is_the_lists(workspace, run):
    workspace.hook("Stop", "true", file=".claude/settings.json")
    assert run("check")[:2] == (
        0,
        "No problems in 1 hook.\nNot running: 1 untrusted. For the reasons, run: matcha hooks\n",
    )
    file = workspace.hook("PreToolUse", "true", matcher="bash")
    code, out, _ = run("check", "--json")
    report = json.loads(out)
    assert (code, report["hooks"]) == (1, json.loads(run("--json")[1])["hooks"])
    assert [problem["file"] for problem in report["problems"]] == [str(file)]


def test_check_reads_a_named_file_in_the_dialect_given(workspace, run):
    workspace.hook("BeforeTool", "true", file="my hooks.json")
    assert run("check", "my hooks.json", "--dialect", "gemini")[0] == 0
    assert "Write PreToolUse." in run("check", "my hooks.json")[1]


def test_test_shows_what_each_hook_said(workspace, run):
    workspace.hook("PreToolUse", r"printf '\e[31mNot that' >&2; exit 2", name="guard")
    code, out, _ = run("test", "PreToolUse", "--tool", "Bash", "--input", '{"command": "ls"}')
    assert code == 0
    assert all(
        text in out for text in ("PreToolUse · Bash · ls", "blocked  guard", "Not that", "Decision: block")
    )
    assert "\x1b" not in out
    report = json.loads(run("test", "PreToolUse", "--json")[1])
    assert (report["decision"], report["hooks"][0]["outcome"]) == ("block", "blocked")


@pytest.mark.usefixtures("chat")
def test_why_explains_the_latest_call_or_one_that_is_named(workspace, run):
    workspace.hook("PreToolUse", "true", matcher="Write")
    assert run("why")[1].startswith("Bash · ls\n\nnot matched")
    for wanted in ("make", "call_m"):
        assert json.loads(run("why", wanted, "--json")[1])["tool_input"]["command"].startswith("make")


@pytest.mark.usefixtures("chat")
def test_replay_warns_first_and_keeps_stdout_for_the_result(workspace, run):
    workspace.hook("PreToolUse", type="block", reason="No builds", file="new.json", **{"if": "Bash(make *)"})
    code, out, err = run("replay", "new.json", "--json")
    assert (code, json.loads(out)["calls"], json.loads(out)["blocked"][0]["reason"]) == (0, 2, "No builds")
    assert ["side effects" in line for line in err.splitlines()] == [True, False]
    assert "a.jsonl:2: the line is torn" in err
    out = run("replay", "new.json")[1]
    assert r"1× Bash  make \x1b[2J  No builds" in out
    assert out.endswith("Replayed 2 calls: 1 blocked, 0 asked, 0 rewritten, 0 failed.\n")


def test_new_lists_the_recipes_and_writes_one_only_when_allowed(workspace, run):
    assert "guard-commands" in run("new")[1]
    code, _, err = run("new", "test-gate")
    assert (code, "Create this hook?" in err, workspace.path(".matcha").exists()) == (1, True, False)
    assert "once you trust it" in run("new", "test-gate", "--yes")[1]
    assert workspace.path(".matcha/hooks/gate_on_tests.py").exists()


@pytest.mark.parametrize(
    ("words", "code", "expected"),
    [
        (["test", "PreToolUse", "--input", "{command: ls}"], 1, "not valid JSON"),
        (["test", "PreToolUse", "--input", "[]"], 1, "must be a JSON object"),
        (["check", "gone.json"], 1, "no file or folder"),
        (["check", "."], 1, "is a folder"),
        (["check", "--dialect", "codex"], 2, "Name the FILE"),
        (["check", "x", "--dialect", "klingon"], 2, "gemini"),
        (["why"], 1, "hold no tool call"),
        (["new", "nope"], 1, "The recipes are"),
    ],
)
def test_bad_input_gets_a_plain_message(run, words, code, expected):
    found, out, err = run(*words)
    assert (found, out) == (code, "")
    assert expected in err


def test_a_report_is_strict_json_whatever_the_transcript_held(workspace, run):
    workspace.hook("PreToolUse", type="block", file="new.json")
    call = call_named("db__query", {"text": "☕😀 NaN \ud800", "limit": float("inf")}, "call")
    workspace.write("chat.jsonl", to_line(kinds.ReplyRecord((), (call,))))
    (blocked,) = json.loads(run("replay", "new.json", "--from", "chat.jsonl", "--json")[1])["blocked"]
    assert blocked["tool_input"] == {"text": "☕😀 NaN ?", "limit": None}


def test_replay_says_that_it_cannot_read_a_pipe(workspace, run):
    workspace.hook("PreToolUse", type="block", file="new.json")
    os.mkfifo(workspace.path("pipe"))
    code, _, err = run("replay", "new.json", "--from", "pipe")
    assert (code, "Save the transcript to a file" in err) == (1, True)
