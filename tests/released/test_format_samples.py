"""What released versions of Matcha stored must open whole. Add samples here; never edit one."""

import hashlib
import json
import os
import sqlite3
import time
import tomllib
from contextlib import closing

import pytest

from hooks_core.domain.facts import HookFinished
from hooks_core.system import HookSystem
from matcha_tui.agent.facts import ChatOpened
from tests.support.chat import chatting
from tests.support.engine import states
from tests.support.workspace import PROJECT_FILE

GUARD = "#!/bin/sh\necho no >&2\nexit 2\n"
TRUST_1 = r"""
version = 1
[folders."ROOT"]
always = false
[[folders."ROOT".items]]
kind = "hook"
file = ".matcha/hooks/test.json"
entry = "[\"PreToolUse\", \"Bash\", {\"command\": \"./guard.sh\", \"type\": \"command\"}]"
enabled = true
scripts = { "guard.sh" = "94f298aa17e9cd6eebdb04f9110eb65eebec5b65373e9618aefc3eac9df6f052" }
[[folders."ROOT".items]]
kind = "mcp"
file = ".mcp.json"
entry = "[\"db\", {\"command\": \"db-server\"}]"
enabled = true
scripts = {}
"""
RUN_1 = {
    "id": "4cc7f338",
    "hook_id": "cf9dfe903adc",
    "label": "./guard.sh",
    "command": "./guard.sh",
    "event": "PreToolUse",
    "matcher": "Bash",
    "source": "/shop/a.json",
    "dialect": "matcha",
    "session_id": "old",
    "agent": "main",
    "parent_id": "",
    "tool": "run_terminal_command",
    "call_id": "c1",
    "in_background": False,
    "started_at": 1798237934.2,
    "duration_ms": 4.21,
    "outcome": "blocked",
    "exit_code": 2,
    "reason": "no",
    "stderr": "no\n",
    "notes": [],
    **dict.fromkeys(("reminder", "message", "failure", "rewrite", "stdout"), ""),
}
RUN_LOG_1 = """
CREATE TABLE runs (
    number INTEGER PRIMARY KEY, project, hook_id, session_id, call_id,
    started_at, duration_ms, blocked, failed, noisy, record
);
PRAGMA user_version = 1;
"""
CALL_1 = {"type": "tool_use", "id": "c1", "name": "Bash", "input": {"command": "ls"}}
RESULT_1 = {"type": "tool_result", "tool_use_id": "c1", "content": "blocked: no", "is_error": True}
REPLY_1 = {"role": "assistant", "model": "openai-chat:x", "usage": {"input_tokens": 10, "output_tokens": 1}}
TRANSCRIPT_1 = [
    {"type": "session", "version": 1},
    {"type": "user", "message": {"role": "user", "content": "list it"}},
    {"type": "assistant", "message": REPLY_1 | {"content": [CALL_1]}, "names": ["run_terminal_command"]},
    {"type": "hook_run", "run": RUN_1},
    {"type": "user", "message": {"role": "user", "content": [RESULT_1]}, "status": "blocked"},
    {"type": "assistant", "message": REPLY_1 | {"content": [{"type": "text", "text": "Stopped."}]}},
]


def digest(text, length=None):
    return hashlib.sha256(str(text).encode()).hexdigest()[:length]


def project_key(workspace):
    return f"shop-{digest(workspace.project, 12)}"


def test_trust_of_version_1(workspace):
    workspace.write("guard.sh", GUARD)
    workspace.hook("PreToolUse", "./guard.sh", file=PROJECT_FILE, matcher="Bash")
    workspace.write(".mcp.json", {"mcpServers": {"db": {"command": "db-server"}}})
    workspace.write("~/.matcha/trusted_folders.toml", TRUST_1.replace("ROOT", str(workspace.project)))
    catalog = HookSystem(workspace.places).catalog
    assert [entry.state for entry in (*catalog.hooks, *catalog.declarations)] == ["active", "active"]
    assert workspace.places.trust_file.read_text() == TRUST_1.replace("ROOT", str(workspace.project))


@pytest.mark.parametrize(
    ("helper", "script_age", "helper_age", "state"),
    [
        ("rules.py", 90, 90, "active"),
        ("rules.py", 90, 30, "changed"),
        ("rules.py", 30, 29, "active"),  # checked out anew
        ("rules.py", 30, 10, "changed"),
        ("json.py", 30, 29, "changed"),
    ],
)
def test_trust_of_version_1_takes_in_only_unchanged_helpers(workspace, helper, script_age, helper_age, state):
    guard = "#!/usr/bin/env python3\nimport json, rules\n"
    stored = TRUST_1.replace("ROOT", str(workspace.project)).replace(digest(GUARD), digest(guard))
    files = {"guard.sh": (guard, script_age), helper: ("", helper_age)}
    for name, (text, age) in (files | {"~/.matcha/trusted_folders.toml": (stored, 60)}).items():
        os.utime(workspace.write(name, text), (time.time() - age,) * 2)
    workspace.hook("PreToolUse", "./guard.sh", file=PROJECT_FILE, matcher="Bash")
    workspace.write(".mcp.json", {"mcpServers": {"db": {"command": "db-server"}}})
    for _ in range(2):
        catalog = HookSystem(workspace.places).catalog
        assert [entry.state for entry in (*catalog.hooks, *catalog.declarations)] == [state, "active"]
    assert tomllib.loads(workspace.places.trust_file.read_text())["version"] == (
        2 if state == "active" else 1
    )
    workspace.write(helper, "raise SystemExit\n")
    assert states(HookSystem(workspace.places)) == ["changed"]


def test_preferences_and_hook_ids_of_version_1(workspace):
    file = workspace.hook("Stop", "true", file="~/team/a.json")
    hook_id = digest(f'{file}\n["Stop", null, {{"command": "true", "type": "command"}}]\n1', 12)
    stored = {"added_paths": [str(file.parent)], "load_user_folder": True, "switches": {hook_id: False}}
    workspace.write("~/.matcha/hook_preferences.json", {"version": 1} | stored)
    assert states(HookSystem(workspace.places)) == ["disabled"]


def test_versions_of_version_1(workspace):
    file, old = workspace.hook("Stop", "true"), '{"hooks": {}} // mine\r\n'
    header = {"format": 1, "path": str(file), "saved_at": 1.0, "cause": "Before a change", "existed": True}
    record = f"{json.dumps(header | {'project': None, 'sha256': digest(old)})}\n{old}"
    workspace.write(f"~/.matcha/versions/{digest(file, 10)}/1", record)
    system = HookSystem(workspace.places)
    (version,) = system.versions.of(file)
    system.editor.apply(system.editor.plan_restore(version))
    assert file.read_bytes() == old.encode()


def test_the_run_log_of_version_1(workspace):
    row = (project_key(workspace), "cf9dfe903adc", "old", "c1", 1798237934.2, 4.21, json.dumps(RUN_1))
    with closing(sqlite3.connect(workspace.write("~/.matcha/runs.sqlite", b""))) as log, log:
        log.executescript(RUN_LOG_1)
        log.execute("INSERT INTO runs VALUES (1, ?, ?, ?, ?, ?, ?, 1, 0, 0, ?)", row)
    with closing(HookSystem(workspace.places).runs) as runs:
        assert [RUN_1.items() <= (run.to_json() | {"notes": []}).items() for run in runs.recent()] == [True]
        assert runs.stats()["cf9dfe903adc"].blocks == 1


async def test_a_transcript_of_version_1(workspace):
    lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in TRANSCRIPT_1)
    workspace.write(f"~/.matcha/chats/{project_key(workspace)}/old.jsonl", lines)
    async with chatting(workspace, resume="old") as chat:
        await chat.type("go on")
    told = [message.text for message in chat.model.requests[0].history]
    assert told == ["list it", "", "blocked: no", "Stopped.", "go on"]
    (opened,) = chat.facts(ChatOpened)
    assert [fact.run.reason for fact in opened.history if isinstance(fact, HookFinished)] == ["no"]
