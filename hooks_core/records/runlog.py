"""The run log: a bounded SQLite file that all of a user's Matcha processes share."""

import json
import os
import sqlite3
import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from typing import TypeVar

from hooks_core.domain.bus import Bus
from hooks_core.domain.facts import Notice
from hooks_core.domain.runs import HookRun, Outcome
from hooks_core.support.atomic import PRIVATE, private_folder
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import compact_json, cut, encodable, tail

FORMAT = 1
MAX_RUNS = 50_000
MAX_BYTES = 64 * 1024 * 1024
MAX_TEXT = 10_000
FLUSH_SECONDS = 0.5
BUSY_SECONDS = 3

# `by_hook` holds every column that the statistics read, so they never touch the records.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (
    number INTEGER PRIMARY KEY, project, hook_id, session_id, call_id,
    started_at, duration_ms, blocked, failed, noisy, record
);
CREATE INDEX IF NOT EXISTS by_hook ON runs (hook_id, duration_ms, started_at, blocked, failed, noisy);
CREATE INDEX IF NOT EXISTS by_project ON runs (project);
CREATE INDEX IF NOT EXISTS by_session ON runs (session_id);
CREATE INDEX IF NOT EXISTS by_call ON runs (call_id);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_TOTALS = """
SELECT hook_id, count(*), sum(blocked), sum(failed), max(started_at), sum(noisy) FROM runs GROUP BY hook_id
"""
_MEDIAN = """
SELECT avg(duration_ms) FROM (
    SELECT duration_ms FROM runs WHERE hook_id = :id
    ORDER BY duration_ms LIMIT 2 - :runs % 2 OFFSET (:runs - 1) / 2
)
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

T = TypeVar("T")


@lazy_dataclass(frozen=True)
class RunStats:
    runs: int
    blocks: int
    failures: int
    last_run: float
    """Seconds since the epoch."""
    median_ms: float
    noisy_passes: int
    """Runs that exited 0 with no objection while printing on stderr."""


class RunLog:
    """Trouble with the file costs only the log, and the user is told of it once."""

    def __init__(self, places: Places, bus: Bus) -> None:
        self.path = places.matcha_home / "runs.sqlite"
        self._project = places.chats.name
        self._bus = bus
        self._queue: deque[HookRun] = deque(maxlen=MAX_RUNS)
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()
        self._trouble = ""
        self._told = False

    def add(self, run: HookRun) -> None:
        """Queue the run. A thread writes it shortly, also if the program ends first."""
        self._queue.append(run)
        if self._timer is None:
            self._timer = timer = threading.Timer(FLUSH_SECONDS, self._flush)
            timer.start()
            self._tell()

    def recent(
        self,
        *,
        hook_id: str | None = None,
        call_id: str | None = None,
        session_id: str | None = None,
        limit: int = 200,
    ) -> list[HookRun]:
        """Newest first: the runs that fit every filter, or with no filter those in this project."""
        given = {"hook_id": hook_id, "call_id": call_id, "session_id": session_id}
        filters = {column: encodable(value) for column, value in given.items() if value is not None}
        filters = filters or {"project": self._project}
        where = " AND ".join(f"{column} = ?" for column in filters)
        query = f"SELECT record FROM runs WHERE {where} ORDER BY number DESC LIMIT ?"
        values = (*filters.values(), min(limit, MAX_RUNS))
        runs = []
        for (record,) in self._read(lambda database: database.execute(query, values).fetchall()) or []:
            with suppress(ValueError, TypeError, KeyError):  # damage that SQLite cannot see
                runs.append(HookRun.from_json(json.loads(record)))
        return runs

    def stats(self) -> dict[str, RunStats]:
        """By hook id, over all projects."""
        return self._read(_stats) or {}

    def close(self) -> None:
        """Write what is queued."""
        self._flush()
        self._tell()

    def _read(self, query: Callable[[sqlite3.Connection], T]) -> T | None:
        self._flush()
        with self._lock:
            found = self._use(query) if os.path.lexists(self.path) else None
        self._tell()
        return found

    def _flush(self) -> None:
        with self._lock:
            timer, self._timer = self._timer, None
            if timer:
                timer.cancel()
            if rows := [self._row(self._queue.popleft()) for _ in range(len(self._queue))]:
                self._use(lambda database: _store(database, rows))

    def _row(self, run: HookRun) -> tuple[object, ...]:
        clipped = replace(
            run,
            command=cut(run.command, MAX_TEXT),
            rewrite=cut(run.rewrite, MAX_TEXT),
            stdout=tail(run.stdout, MAX_TEXT),
            stderr=tail(run.stderr, MAX_TEXT),
        )
        return (
            self._project,
            run.hook_id,
            encodable(run.session_id),
            encodable(run.call_id),
            run.started_at,
            run.duration_ms,
            run.outcome in (Outcome.BLOCKED, Outcome.HALTED),
            run.outcome is Outcome.FAILED or bool(run.failure),
            run.outcome is Outcome.PASSED and run.exit_code == 0 and bool(run.stderr.strip()),
            compact_json(clipped.to_json()),
        )

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        try:
            try:
                return self._transaction(work)
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE:
                    raise
            aside = self.path.with_suffix(".damaged")
            self.path.replace(aside)
            self._trouble = f"The run log was damaged, so a new one was started. The old one is {aside}."
            return self._transaction(work)
        except (sqlite3.Error, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self._trouble = f"Cannot use the run log {self.path}: {cause}. Hooks still run."
            return None

    def _transaction(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if not self.path.exists():
            private_folder(self.path.parent)
            self.path.touch(PRIVATE)
        with closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS)) as database, database:
            # A killed process still leaves the file whole, and a log is not worth waiting for the disk.
            database.execute("PRAGMA synchronous = OFF")
            version = _pragma(database, "user_version")
            if version == 0:
                database.executescript(_SCHEMA)
            elif version != FORMAT:
                raise sqlite3.DatabaseError("a newer Matcha wrote it")
            return work(database)

    def _tell(self) -> None:
        # The writing thread only notes trouble, since the bus belongs to the caller's thread.
        if self._trouble and not self._told:
            self._told = True
            self._bus.publish(Notice(self._trouble, "warning"))


def _store(database: sqlite3.Connection, rows: list[tuple[object, ...]]) -> None:
    database.executemany("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    database.execute("DELETE FROM runs WHERE number <= (SELECT max(number) FROM runs) - ?", (MAX_RUNS,))
    oldest = "DELETE FROM runs WHERE number IN (SELECT number FROM runs ORDER BY number LIMIT 50)"
    while _used_bytes(database) > MAX_BYTES and database.execute(oldest).rowcount:
        pass


def _used_bytes(database: sqlite3.Connection) -> int:
    pages = _pragma(database, "page_count") - _pragma(database, "freelist_count")
    return pages * _pragma(database, "page_size")


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def _stats(database: sqlite3.Connection) -> dict[str, RunStats]:
    database.execute("BEGIN")  # so that counts and medians describe the same runs
    stats = {}
    for hook_id, runs, blocks, failures, last_run, noisy in database.execute(_TOTALS).fetchall():
        (median,) = database.execute(_MEDIAN, {"id": hook_id, "runs": runs}).fetchone()
        stats[hook_id] = RunStats(runs, blocks, failures, last_run, median, noisy)
    return stats
