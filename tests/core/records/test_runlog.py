import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from hooks_core import HookRun, Outcome
from hooks_core.domain.bus import Bus
from hooks_core.records import runlog
from hooks_core.records.runlog import RunLog, RunStats
from tests.support.workspace import Workspace

LOG_WITHOUT_CLOSING = """
from hooks_core import HookRun
from hooks_core.domain.bus import Bus
from hooks_core.support.places import Places
from hooks_core.records.runlog import RunLog
log = RunLog(Places.find(), Bus())
for number in range(100):
    log.add(HookRun(id=str(number), hook_id="guard", label="Guard", event="Stop"))
    if number % 10 == 0:
        log.recent(limit=1)
"""


def run(id="1", hook_id="guard", **fields):
    return HookRun(id=str(id), hook_id=hook_id, label="Guard", event="PreToolUse", **fields)


@pytest.fixture
def bus():
    return Bus()


@pytest.fixture
def log(workspace, bus):
    with closing(RunLog(workspace.places, bus)) as log:
        yield log


def test_queued_runs_are_read_back_whole_newest_first_and_filtered(log):
    first = run(1, call_id="c1", session_id="s", stderr="é \ud800", notes=("a",), outcome=Outcome.BLOCKED)
    second = run(2, "other", call_id="c2", session_id="s")
    log.add(first)
    log.add(second)
    assert log.recent() == log.recent(session_id="s") == [second, first]
    assert log.recent(hook_id="guard") == log.recent(call_id="c1") == [first]
    assert log.recent(limit=1) == [second]
    assert log.recent(hook_id="guard", call_id="c2") == []
    assert stat.S_IMODE(log.path.stat().st_mode) == 0o600


def test_recent_runs_are_this_projects_and_statistics_are_everyones(log, bus, tmp_path):
    log.add(run())
    log.close()
    elsewhere = RunLog(Workspace.create(tmp_path, "other").places, bus)
    assert elsewhere.recent() == []
    assert elsewhere.stats()["guard"].runs == 1


def test_statistics(log):
    assert log.stats() == {}
    assert not log.path.exists()
    log.add(run(duration_ms=1, started_at=5, exit_code=0, stderr="oops"))
    log.add(run(duration_ms=90, started_at=9, outcome=Outcome.BLOCKED, failure="timed out"))
    log.add(run(duration_ms=4, started_at=7, outcome=Outcome.FAILED))
    assert log.stats() == {"guard": RunStats(3, 1, 2, last_run=9, median_ms=4, noisy_passes=1)}
    log.add(run(duration_ms=6))
    assert log.stats()["guard"].median_ms == 5


def test_the_oldest_runs_make_room(log, monkeypatch):
    monkeypatch.setattr(runlog, "MAX_RUNS", 5)
    for number in range(9):
        log.add(run(number))
    assert log.stats()["guard"].runs == 5
    assert [found.id for found in log.recent()] == list("87654")


def test_the_file_is_bounded_in_bytes(log, monkeypatch):
    monkeypatch.setattr(runlog, "MAX_BYTES", 2_000_000)
    for number in range(600):
        log.add(run(number, stdout="x" * 100_000))
        if number % 20 == 0:
            log.close()
    (newest,) = log.recent(limit=1)
    assert newest.id == "599"
    assert newest.stdout.startswith("[cut: 90,000 earlier characters]")
    assert log.path.stat().st_size < 2_500_000


def test_processes_share_the_log_and_write_it_before_they_end(log):
    writers = [subprocess.Popen([sys.executable, "-c", LOG_WITHOUT_CLOSING]) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert log.stats()["guard"].runs == 400


def damage(path):
    path.write_bytes(b"not a database" * 100)


def upgrade(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "told", "logged"),
    [(damage, "damaged", 2), (upgrade, "newer Matcha", 0), (lambda path: path.mkdir(), "Cannot use", 0)],
)
def test_a_spoilt_log_raises_nothing_and_is_told_once(log, bus, spoil, told, logged):
    notices = bus.subscribe()
    log.path.parent.mkdir()
    spoil(log.path)
    for number in range(2):
        log.add(run(number))
        found = log.recent()
    (notice,) = notices.take()
    assert told in notice.text
    assert len(found) == logged
