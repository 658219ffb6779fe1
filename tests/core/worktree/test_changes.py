import asyncio
import shutil
import subprocess
import sys
from contextlib import aclosing
from types import SimpleNamespace

import pytest

from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import Notice
from hooks_core.domain.tools import ASK_USER, EDIT, EXIT_PLAN, SHELL, WEB_FETCH, WRITE
from hooks_core.support import folder_watch as watch
from hooks_core.system import HookSystem
from hooks_core.worktree import snapshot

GIT = "git -c user.name=T -c user.email=t@example.com"


def sh(line):
    subprocess.run(["bash", "-ec", line], check=True, capture_output=True)


@pytest.fixture
async def system(workspace):
    workspace.hook("Stop", "true")
    for name in ("a.txt", "b.txt", "src/deep/c.py", "build/kept.txt"):
        workspace.write(name, "old")
    workspace.write(".gitignore", "build/\n*.log\n")
    sh(f"git add .; git add -f build/kept.txt; {GIT} commit -m first; echo dirty >> b.txt; echo new > loose")
    async with aclosing(HookSystem(workspace.places)) as made:
        yield made


async def changed_by(system, line):
    async with system.changes.track(ToolCall(SHELL, {"command": line})) as changed:
        sh(line)
    return [str(path.relative_to(system.places.root)) for path in changed.paths]


@pytest.mark.parametrize("platform", sorted({sys.platform, "darwin"}))
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cat a.txt; git status", []),
        ("echo x >> a.txt", ["a.txt"]),
        ("echo again >> b.txt", ["b.txt"]),
        ("rm a.txt loose", ["a.txt", "loose"]),
        ("touch passing; rm passing; mkdir empty", []),
        ("touch -r a.txt ../t; echo -n new > a.txt; touch -r ../t a.txt", ["a.txt"]),
        (f"echo x >> a.txt; git add .; {GIT} commit -m second", ["a.txt"]),
        ("git checkout b.txt", ["b.txt"]),
        ("mv src lib", ["lib/deep/c.py", "src/deep/c.py"]),
        ("mv src ../away; ln -s ../away src", ["src", "src/deep/c.py"]),
        ("rm a.txt; mkdir a.txt; touch a.txt/x", ["a.txt", "a.txt/x"]),
        ("mkdir -p x/y; touch x/y/z x/y/z.log", ["x/y/z"]),
        ("touch build/out.o; echo x >> build/kept.txt", ["build/kept.txt"]),
        ("git init nested; touch nested/n", ["nested/n"]),
        ("touch -- 'é b' $'line\\nbreak' ':(top)' '-n' '*'", ["*", "-n", ":(top)", "line\nbreak", "é b"]),
    ],
)
async def test_finds_what_a_shell_command_changed(system, monkeypatch, platform, line, expected):
    monkeypatch.setattr(watch, "sys", SimpleNamespace(platform=platform))
    assert await changed_by(system, line) == expected


async def test_a_checkout_changes_only_the_files_that_differ(system):
    sh(f"git checkout -b other; echo x >> a.txt; git rm -r src; {GIT} commit a.txt src -m other")
    assert await changed_by(system, "git checkout -") == ["a.txt", "src/deep/c.py"]


async def test_what_changes_between_calls_belongs_to_neither(system):
    assert await changed_by(system, "mv src lib") == ["lib/deep/c.py", "src/deep/c.py"]
    sh("echo by the user >> a.txt; mkdir theirs; touch theirs/x")
    assert await changed_by(system, "echo x >> lib/deep/c.py; rm theirs/x") == ["lib/deep/c.py", "theirs/x"]


@pytest.mark.parametrize("tool", [ASK_USER, EXIT_PLAN, WEB_FETCH])
async def test_what_the_user_edits_while_a_call_waits_is_not_that_calls_change(system, tool):
    async with system.changes.track(ToolCall(tool, {})) as changed:
        sh("echo mine >> a.txt")

    assert changed.paths == ()


async def test_a_folder_counts_once_it_is_no_longer_ignored(system):
    await changed_by(system, "mkdir out; touch out/old; echo out/ >> .gitignore")
    assert await changed_by(system, "touch out/x") == []
    assert await changed_by(system, "git checkout .gitignore") == [".gitignore"]
    assert await changed_by(system, "touch out/y") == ["out/y"]


async def test_more_events_than_the_kernel_queues_are_all_found(system):
    assert len(await changed_by(system, "seq 7000 | xargs touch")) == 7000


async def test_no_program_named_by_the_repository_runs(system, workspace):
    spy = workspace.write("~/spy", "#!/bin/sh\ntouch ~/ran\ncat\n")
    workspace.write(".gitattributes", "* filter=x diff=x\n")
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.process", "diff.external", "core.pager"):
        sh(f"git config {key} {spy}")
    assert await changed_by(system, "echo -n new > a.txt") == ["a.txt"]
    assert not workspace.path("~/ran").exists()


async def test_outside_git_only_the_file_tools_are_seen(system, workspace):
    shutil.rmtree(workspace.path(".git"))
    assert await changed_by(system, "touch x") == []
    async with system.changes.track(ToolCall(WRITE, {"file_path": "a.txt"})) as written:
        workspace.write("a.txt", "new")
    async with system.changes.track(ToolCall(EDIT, {"file_path": "a.txt"})) as failed:
        pass
    assert (written.paths, failed.paths) == ((workspace.path("a.txt"),), ())


@pytest.mark.parametrize(
    ("event", "fields", "scans"),
    [
        ("PreToolUse", {"command": "true"}, False),
        ("PostToolUse", {"command": "true", "matcher": "Edit|Write"}, False),
        ("PostToolUse", {"command": "true", "matcher": "Bash"}, True),
        ("Stop", {"command": "true", "file": "~/.claude/settings.json"}, False),
        ("Stop", {"command": "true", "enabled": False}, False),
        ("Stop", {"type": "block"}, False),
        ("Stop", {"type": "block", "paths": ["x"]}, True),
    ],
)
async def test_scans_only_when_an_own_hook_could_read_the_result(workspace, event, fields, scans):
    workspace.hook(event, **fields)
    async with aclosing(HookSystem(workspace.places)) as system:
        assert await changed_by(system, "touch x") == (["x"] if scans else [])


async def test_a_tree_that_is_too_large_is_reported_once(system, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_ENTRIES", 3)
    notices = system.bus.subscribe(Notice)
    assert await changed_by(system, "touch x") == await changed_by(system, "touch y") == []
    (notice,) = notices.take()
    assert "more than 3 files" in notice.text


async def test_an_interrupted_call_leaves_the_tracker_usable(system):
    system.changes.new_turn()
    with pytest.raises(asyncio.CancelledError):
        async with system.changes.track(ToolCall(SHELL, {})):
            raise asyncio.CancelledError
    assert await changed_by(system, "touch x") == ["x"]
