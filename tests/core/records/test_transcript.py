"""The transcript's records, their lines, and the list of stored chats."""

import json
from pathlib import Path

import pytest

from hooks_core.domain.parts import Image, Text, UnknownPart
from hooks_core.domain.runs import HookRun, Outcome
from hooks_core.domain.tools import call_named
from hooks_core.records import kinds, lines, transcript
from hooks_core.records.lines import Reader, to_line
from hooks_core.records.transcript import Transcript, stored_chats
from hooks_core.support.errors import MatchaError
from hooks_core.workbench.past_calls import Transcripts

PNG = Image("image/png", "aGk=")
PNG_BLOCK = '{"type":"image","source":{"type":"base64","media_type":"image/png","data":"aGk="}}'
USER = '{"type":"user","message":{"role":"user","content":'
LS = call_named("Bash", {"command": "ls"}, "c1")
RUN = HookRun(id="r", hook_id="h", label="guard", event="Stop", outcome=Outcome.BLOCKED, notes=("n",))
LINES = [
    (kinds.SessionRecord(1), '{"type":"session","version":1}'),
    (
        kinds.PreambleRecord("Be brief.", ({"name": "ls"},)),
        '{"type":"preamble","instructions":"Be brief.","tools":[{"name":"ls"}]}',
    ),
    (kinds.Reminder("See", (PNG,)), '{"type":"reminder","text":"See","images":[' + PNG_BLOCK + "]}"),
    (kinds.UserRecord((Text("Café"),)), USER + '"Café"}}'),
    (kinds.UserRecord((Text("See"), PNG)), USER + '[{"type":"text","text":"See"},' + PNG_BLOCK + "]}}"),
    (kinds.UserRecord((UnknownPart({"type": "audio"}),)), USER + '[{"type":"audio"}]}}'),
    (kinds.ReplyRecord(()), '{"type":"assistant","message":{"role":"assistant","content":[]}}'),
    (
        kinds.ReplyRecord(
            (Text("Hi"),), (LS,), "m", 9, 2, names=(LS.name,), reasoning="r", cost=0.0, native={}
        ),
        '{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":"Hi"},'
        '{"type":"tool_use","id":"c1","name":"Bash","input":{"command":"ls"}}],"model":"m",'
        '"usage":{"input_tokens":9,"output_tokens":2}},'
        '"names":["run_terminal_command"],"reasoning":"r","cost":0.0,"native":{}}',
    ),
    (
        kinds.ResultRecord("c1", (Text(""),), True, status="failed", diff="+a", input={}),
        USER + '[{"type":"tool_result","tool_use_id":"c1","content":"","is_error":true}]},'
        '"status":"failed","diff":"+a","input":{}}',
    ),
    (
        kinds.ResultRecord("c1", (PNG,)),
        USER + '[{"type":"tool_result","tool_use_id":"c1","content":[' + PNG_BLOCK + '],"is_error":false}]}}',
    ),
    (kinds.UserCall("u", "glob", {}), '{"type":"user_call","id":"u","name":"glob","input":{}}'),
    (kinds.UserResult("u", "", "done"), '{"type":"user_result","id":"u","text":"","status":"done"}'),
    (kinds.Reminder("Mind"), '{"type":"reminder","text":"Mind"}'),
    (kinds.HookRan(RUN), json.dumps({"type": "hook_run", "run": RUN.to_json()}, separators=(",", ":"))),
    (kinds.Compaction("s", "t"), '{"type":"compaction","summary":"s","text":"t"}'),
    (kinds.CheckpointRecord("k1", is_undo=True), '{"type":"checkpoint","id":"k1","is_undo":true}'),
    (kinds.RestoreRecord("k2", ("k1",), 0), '{"type":"restore","id":"k2","undid":["k1"],"chat_at":0}'),
    (kinds.TaskRecord("1", "Look"), '{"type":"task","id":"1","subject":"Look"}'),
    (kinds.Cost(0.5), '{"type":"cost","cost":0.5}'),
    (kinds.NoticeRecord("Oh", "info"), '{"type":"notice","text":"Oh","level":"info"}'),
    (kinds.Subagent("c1", "a/1.jsonl"), '{"type":"subagent","call_id":"c1","file":"a/1.jsonl"}'),
    (kinds.AgentName("reviewer"), '{"type":"agent","name":"reviewer"}'),
]


def reopened(path):
    file, records = Transcript.reopen(path)
    file.close()
    return records


@pytest.mark.parametrize(("record", "line"), LINES)
def test_a_record_has_these_bytes_and_reads_back(record, line):
    assert to_line(record) == line
    assert Reader(Path()).read(line.encode()) == record


def test_every_kind_has_a_sample():
    assert {type(record) for record, _ in LINES} == set(kinds.TYPES)


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ('{"type":"cos', ("torn",)),
        ("[1]", ("foreign",)),
        ('{"type":"hologram"}', ("unknown", "hologram")),
        ('{"type":"reminder"}', ("damaged", "reminder")),
        ('{"type":"cost","cost":"1"}', ("damaged", "cost")),
        ('{"type":"notice","text":"a","level":"loud"}', ("damaged", "notice")),
        ('{"type":"hook_run","run":7}', ("damaged", "hook_run")),
        ('{"type":"assistant","message":[]}', ("damaged", "assistant")),
    ],
)
def test_a_line_that_cannot_be_used_says_why(line, why):
    assert Reader(Path()).read(line.encode()) == kinds.Unreadable(*why)


def test_a_newer_format_is_refused_and_left_alone(workspace):
    text = '{"type":"session","version":2}\n{"half'
    path = workspace.write("new.jsonl", text)
    with pytest.raises(MatchaError, match="newer Matcha, in format 2; this one reads up to 1"):
        Transcript.reopen(path)
    assert path.read_text() == text
    replayed = Transcripts(path)
    assert (list(replayed), replayed.skipped) == ([], 1)
    assert "newer Matcha" in replayed.skips[0]


def test_an_older_chat_is_migrated_but_not_what_is_added_to_it(workspace, monkeypatch):
    path = workspace.write("old.jsonl", '{"type":"session","version":1}\n{"type":"cost","cost":2}\n')
    for module in (lines, transcript):
        monkeypatch.setattr(module, "VERSION", 2)
    monkeypatch.setitem(lines.MIGRATIONS, 1, lambda line: line | {"cost": line.get("cost", 0) * 100})
    file, _ = Transcript.reopen(path)
    file.append(kinds.Cost(3))
    file.close()
    assert reopened(path) == [kinds.SessionRecord(1), kinds.Cost(200), kinds.SessionRecord(2), kinds.Cost(3)]


@pytest.mark.parametrize(
    ("records", "title", "messages"),
    [
        (
            [kinds.UserRecord((PNG, Text("See"))), kinds.ReplyRecord(()), kinds.ResultRecord("c", (PNG,))],
            "See",
            2,
        ),
        ([kinds.UserRecord((PNG,))], "Untitled", 1),
        ([kinds.UserCall("u", LS.name, LS.input)], "!ls", 1),
        ([kinds.UserCall("u", LS.name, LS.input), kinds.UserRecord((Text("Why?"),))], "Why?", 2),
    ],
)
def test_a_summary_counts_and_names_messages(workspace, records, title, messages):
    file = Transcript.create(workspace.places.chats / "a.jsonl", "a")
    for record in records:
        file.append(record)
    file.close()
    assert [(chat.title, chat.messages) for chat in stored_chats(workspace.places)] == [(title, messages)]
