"""One project's file versions, in SQLite: a kill leaves the last transaction or the one before, whole.

Every look at the files has a number. A path's state at a look is its latest version up to that number,
so a checkpoint is only two numbers.
"""

import hashlib
import json
import os
import sqlite3
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from hooks_core.support.atomic import LOCK_SECONDS, PRIVATE, private_folder

KEPT_CHECKPOINTS = 200
KEPT_SECONDS = 30 * 86_400
PROJECT_BYTES = 1 << 30
TOTAL_BYTES = 4 << 30
CLOCK_SLACK = 0.02
"""Files get their times from a coarser clock."""
_SCHEMA = """
PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
PRAGMA journal_size_limit = 4000000;
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS contents (digest TEXT UNIQUE, data BLOB);
CREATE TABLE IF NOT EXISTS folders (path BLOB PRIMARY KEY, entries TEXT);
CREATE TABLE IF NOT EXISTS versions (
    path BLOB, look INT, mode INT, digest TEXT, left_out TEXT, changed_at REAL, PRIMARY KEY (path, look)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS versions_by_look ON versions (look);
CREATE TABLE IF NOT EXISTS checkpoints (
    id TEXT PRIMARY KEY, chat TEXT, started_at REAL, before INT, after INT, activity TEXT
);
INSERT OR IGNORE INTO facts VALUES ('format', 1), ('look', 0);
"""


class FileState(NamedTuple):
    mode: int = 0
    """0 where there is nothing."""
    digest: str = ""
    """Of a file's bytes or a link's target."""
    left_out: str = ""
    """Why its content is not kept."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


class Activity(NamedTuple):
    spans: list[tuple[float, float]]
    """When tools and hooks ran."""
    named: list[str]
    """The files that the file tools changed, which are kept even where no scan reaches."""


class FileChange(NamedTuple):
    path: str
    before: FileState
    after: FileState
    by_others: bool
    """It was made during the turn, but while no tool or hook ran."""
    turn_started_at: float


class VersionStore:
    """Raises sqlite3.Error and OSError. One thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        private_folder(path.parent)
        path.touch(PRIVATE)
        self._db = sqlite3.connect(path, LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self.look = -1

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def looking(self) -> Iterator[bool]:
        """One transaction. Gives whether this store also made the look before it."""
        self._db.execute("BEGIN IMMEDIATE")
        try:
            last = int(self.fact("look"))
            is_current, self.look = last == self.look, last + 1
            self.set_fact("look", self.look)
            yield is_current
            self._db.commit()
        except BaseException:
            self.look = -1
            self._db.rollback()
            raise

    def flush(self) -> None:
        """Put all that is stored on the disk, where it outlasts a loss of power."""
        self._db.execute("PRAGMA wal_checkpoint(FULL)")

    def fact(self, name: str) -> str:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def set_fact(self, name: str, value: str | int) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def keep(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        if not self._db.execute("SELECT 1 FROM contents WHERE digest = ?", (digest,)).fetchone():
            self._db.execute("INSERT INTO contents VALUES (?, ?)", (digest, zlib.compress(data, 1)))
        return digest

    def content(self, state: FileState) -> bytes:
        if not state.digest:
            return b""
        row = self._db.execute("SELECT data FROM contents WHERE digest = ?", (state.digest,)).fetchone()
        if row is None:
            raise sqlite3.DataError("a file's earlier content is missing")
        return zlib.decompress(row[0])

    def folders(self) -> dict[str, dict[str, int]]:
        """Each scanned folder, with a signature for each name in it."""
        rows = self._db.execute("SELECT path, entries FROM folders")
        return {os.fsdecode(path): json.loads(entries) for path, entries in rows}

    def set_folder(self, path: str, entries: dict[str, int] | None) -> None:
        if entries is None:
            self._db.execute("DELETE FROM folders WHERE path = ?", (os.fsencode(path),))
        else:
            self._db.execute("REPLACE INTO folders VALUES (?, ?)", (os.fsencode(path), json.dumps(entries)))

    def state(self, path: str, look: int | None = None) -> FileState:
        row = self._db.execute(
            "SELECT mode, digest, left_out FROM versions WHERE path = ? AND look <= ? ORDER BY look DESC",
            (os.fsencode(path), self.look if look is None else look),
        ).fetchone()
        return FileState(*row or ())

    def record(self, path: str, state: FileState, changed_at: float = 0, look: int | None = None) -> None:
        if state.left_out or state != self.state(path, look):
            row = (os.fsencode(path), look or self.look, *state, changed_at)
            self._db.execute("REPLACE INTO versions VALUES (?, ?, ?, ?, ?, ?)", row)

    def open_checkpoint(self, id: str, chat: str, activity: Activity) -> None:
        row = (id, chat, time.time(), self.look, json.dumps(activity))
        self._db.execute("INSERT INTO checkpoints VALUES (?, ?, ?, ?, NULL, ?)", row)

    def open_checkpoints(self, chat: str) -> list[tuple[int, Activity]]:
        """The look before each, and what has been done since."""
        sql = "SELECT before, activity FROM checkpoints WHERE chat = ? AND after IS NULL"
        return [(before, Activity(*json.loads(done))) for before, done in self._db.execute(sql, (chat,))]

    def set_activity(self, chat: str, activity: Activity) -> None:
        sql = "UPDATE checkpoints SET activity = ? WHERE chat = ? AND after IS NULL"
        self._db.execute(sql, (json.dumps(activity), chat))

    def close_checkpoints(self, chat: str) -> None:
        self._db.execute(
            "UPDATE checkpoints SET after = ? WHERE chat = ? AND after IS NULL", (self.look, chat)
        )

    def changes(self, id: str) -> list[FileChange] | None:
        """Each path's come oldest first. None if that checkpoint is not kept."""
        sql = "SELECT started_at, before, after, activity FROM checkpoints WHERE id = ? AND after NOT NULL"
        if not (row := self._db.execute(sql, (id,)).fetchone()):
            return None
        started_at, before, after, activity = row
        spans = Activity(*json.loads(activity)).spans

        def is_by_others(row: tuple[bytes, float, int, str, str]) -> bool:
            # A file in a folder that was moved keeps its older time.
            _, at, mode, _, _ = row
            return at > started_at and not stat.S_ISDIR(mode) and not any(a <= at <= b for a, b in spans)

        sql = (
            "SELECT path, changed_at, mode, digest, left_out FROM versions INDEXED BY versions_by_look "
            "WHERE look > ? AND look <= ? ORDER BY path, look"
        )
        changes = []
        for name, rows in groupby(self._db.execute(sql, (before, after)).fetchall(), itemgetter(0)):
            old = self.state(path := os.fsdecode(name), before)
            if not (old.mode or self.state(path, after).mode):  # such as an editor's swap file
                continue
            for by_others, versions in groupby(rows, is_by_others):
                new = FileState(*list(versions)[-1][2:])
                if old != new or new.left_out:
                    changes.append(FileChange(path, old, new, by_others, started_at))
                old = new
        return changes

    def prune(self) -> None:
        """Drop the oldest checkpoints, a good many at once, so that it is seldom needed."""
        times = [row[0] for row in self._db.execute("SELECT started_at FROM checkpoints ORDER BY 1 DESC")]
        pages, size = (self._db.execute(f"PRAGMA page_{key}").fetchone()[0] for key in ("count", "size"))
        expired, is_full = time.time() - KEPT_SECONDS, pages * size > PROJECT_BYTES
        if not (is_full or len(times) > KEPT_CHECKPOINTS * 1.25 or (times and times[-1] < expired - 86_400)):
            return
        kept = times[: max(len(times) // 2, 1) if is_full else KEPT_CHECKPOINTS]
        self._db.execute("DELETE FROM checkpoints WHERE started_at < ?", (max([expired, *kept[-1:]]),))
        oldest = self._db.execute("SELECT min(before) FROM checkpoints").fetchone()[0] or self.look
        self._db.execute(
            "DELETE FROM versions WHERE look <= ?1 AND (mode = 0 OR EXISTS (SELECT 1 FROM versions AS later "
            "WHERE later.path = versions.path AND later.look > versions.look AND later.look <= ?1))",
            (oldest,),
        )
        self._db.execute("DELETE FROM contents WHERE digest NOT IN (SELECT digest FROM versions)")


def drop_unused_stores(folder: Path) -> None:
    """Other projects' stores go once they are old, or all together are too large."""
    total = 0
    with suppress(OSError):
        stores = sorted(
            ((path.stat(), path) for path in folder.glob("*.sqlite")), key=lambda s: -s[0].st_mtime
        )
        for status, path in stores:
            total, idle = total + status.st_size, time.time() - status.st_mtime
            if idle > KEPT_SECONDS or (total > TOTAL_BYTES and idle > 86_400):
                for part in folder.glob(f"{path.name}*"):
                    part.unlink()
