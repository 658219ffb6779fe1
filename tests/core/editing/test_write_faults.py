"""Whatever stops a write, the old file or the new one is there, whole."""

import errno
import os
import random
import subprocess
import sys

import pytest

from hooks_core import HookError
from tests.support.killing import assert_nothing_lost, kill_while_writing

CREATE_25 = """
import sys
from hooks_core import Hooks
hooks = Hooks()
for number in range(25):
    hooks.create(name=f"{sys.argv[1]}-{number}", event="PreToolUse", action={"type": "ask"})
"""


@pytest.mark.timeout(600)  # eight programs at once, on a machine that may be busy
def test_eight_processes_each_creating_25_hooks_end_with_200(editing):
    writers = [subprocess.Popen([sys.executable, "-c", CREATE_25, str(number)]) for number in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert len({hook.name for hook in editing.hooks}) == len(editing.hooks) == 200


def test_a_kill_at_a_random_point_loses_nothing_confirmed(workspace):
    chance = random.Random(3)
    for number in range(5):
        confirmed = kill_while_writing(workspace, f"k{number}", chance.uniform(0, 0.2))
        assert confirmed
        assert_nothing_lost(workspace.places, f"k{number}", confirmed)


@pytest.mark.parametrize(("writes_with_room", "hooks_after"), [(0, 1), (1, 1), (2, 2)])
def test_a_full_disk_is_reported_only_if_the_hook_was_not_written(
    editing, workspace, monkeypatch, writes_with_room, hooks_after
):
    editing.create()
    room = iter(range(writes_with_room))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    if hooks_after == 1:
        with pytest.raises(HookError, match="No space left on device"):
            editing.create(command="second")
    else:
        editing.create(command="second")
    assert len(editing.hooks) == hooks_after
    assert (
        sum(version.cause.startswith("Before") for version in editing.versions.of(editing.path))
        == hooks_after
    )
    assert not list(workspace.home.rglob("*.tmp"))


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_keeps_the_old_file(editing):
    hook = editing.create()
    editing.path.parent.chmod(0o500)
    with pytest.raises(HookError, match="Permission denied"):
        editing.delete(hook)
    assert editing.hooks == [hook]
