"""Earlier contents of the files that Matcha has written.

Each file has a folder of numbered records: one line of JSON, then the file's exact bytes.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hooks_core.support.atomic import replace_file
from hooks_core.support.documents import read_bytes
from hooks_core.support.errors import HookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json, unified_diff

FORMAT = 1
MAX_FILES = 200
MAX_VERSIONS_PER_FILE = 100
MAX_BYTES_PER_FILE = 25 * 1024 * 1024
LAST_WRITE = "As Matcha last wrote it"


@lazy_dataclass(frozen=True)
class Version:
    id: str
    path: Path
    saved_at: float
    """Seconds since the epoch."""
    cause: str
    existed: bool
    """False: there was no such file, so restoring this deletes it."""

    def to_json(self) -> Json:
        return {
            "id": self.id,
            "file": str(self.path),
            "saved_at": self.saved_at,
            "cause": self.cause,
            "existed": self.existed,
        }


class Versions:
    def __init__(self, places: Places) -> None:
        self._places = places
        self.folder = places.matcha_home / "versions"

    def files(self) -> list[Path]:
        """The user's and this project's files that have versions, existing or not."""
        here = (None, str(self._places.root))
        headers = (next(filter(None, map(_header, _records(folder))), None) for folder in self._folders())
        return sorted(Path(header["path"]) for header in headers if header and header["project"] in here)

    def of(self, path: Path) -> list[Version]:
        """Newest first. What Matcha last wrote is among them once something else has changed the file."""
        versions = [version for record in _records(self._folder_of(path)) if (version := _version(record))]
        if versions and versions[0].cause == LAST_WRITE:
            with suppress(HookError):
                if self.read(versions[0]) == current_bytes(path):
                    return versions[1:]
        return versions

    def get(self, version_id: str) -> Version:
        for path in self.files():
            for version in self.of(path):
                if version.id == version_id:
                    return version
        raise HookError(f"No version {version_id} is kept. List them with: matcha hooks versions")

    def read(self, version: Version) -> bytes | None:
        """The exact bytes; None if the file did not exist."""
        record = self._record_of(version)
        try:
            header, _, data = record.read_bytes().partition(b"\n")
            intact = json.loads(header)["sha256"] == hashlib.sha256(data).hexdigest()
        except (OSError, ValueError, KeyError):
            raise HookError("That version is no longer kept.") from None
        if not intact:
            raise HookError(f"That version is damaged ({record}). Pick another.")
        return data if version.existed else None

    def diff(self, version: Version) -> str:
        """What restoring it would do to the file as it is now."""
        return unified_diff(as_text(current_bytes(version.path)), as_text(self.read(version)))

    @contextmanager
    def keeping(self, path: Path, before: bytes | None, after: bytes | None, cause: str) -> Iterator[None]:
        """Wrap a write of `path`. The caller holds the lock on `folder`."""
        folder = self._folder_of(path)
        newest = next(filter(None, map(_version, _records(folder))), None)
        kept = self._store(path, before, cause)
        try:
            yield
        except HookError:
            with suppress(OSError):
                kept.unlink()
            raise
        # The write has happened, so nothing below may report it as failed.
        with suppress(HookError, OSError):
            self._store(path, after, LAST_WRITE)
            if newest and newest.cause == LAST_WRITE and self.read(newest) == before:
                self._record_of(newest).unlink()
            self._prune(folder)

    def _store(self, path: Path, data: bytes | None, cause: str) -> Path:
        folder = self._folder_of(path)
        in_project = path.is_relative_to(self._places.root) and self._places.in_project(path)
        header = {
            "format": FORMAT,
            "path": str(path),
            "project": str(self._places.root) if in_project else None,
            "saved_at": time.time(),
            "cause": cause,
            "existed": data is not None,
            "sha256": hashlib.sha256(data or b"").hexdigest(),
        }
        record = folder / str(max((int(record.name) for record in _records(folder)), default=0) + 1)
        replace_file(record, json.dumps(header).encode() + b"\n" + (data or b""))
        return record

    def _prune(self, folder: Path) -> None:
        size = 0
        for age, record in enumerate(_records(folder)):
            size += record.stat().st_size
            # Age 0 is the last write, and age 1 the version that undoes it.
            if age > MAX_VERSIONS_PER_FILE or (age > 1 and size > MAX_BYTES_PER_FILE):
                record.unlink()
        for unfinished in folder.glob(".*.tmp"):
            unfinished.unlink()
        for stale in sorted(self._folders(), key=lambda other: other.stat().st_mtime)[:-MAX_FILES]:
            shutil.rmtree(stale)

    def _folders(self) -> list[Path]:
        return [folder for folder in _children(self.folder) if folder.is_dir()]

    def _folder_of(self, path: Path) -> Path:
        return self.folder / hashlib.sha256(os.fsencode(path)).hexdigest()[:10]

    def _record_of(self, version: Version) -> Path:
        return self._folder_of(version.path) / version.id.rpartition("-")[2]


def current_bytes(path: Path) -> bytes | None:
    """The file as it is now; None if there is none."""
    try:
        return read_bytes(path)
    except FileNotFoundError:
        return None


def as_text(data: bytes | None) -> str:
    return (data or b"").decode("utf-8-sig", errors="replace")


def _children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _records(folder: Path) -> list[Path]:
    """Newest first. Numbers give the order, since a clock can go back."""
    numbered = [record for record in _children(folder) if record.name.isdecimal()]
    return sorted(numbered, key=lambda record: int(record.name), reverse=True)


def _header(record: Path) -> Json | None:
    """None for a record that is damaged, or in a newer format."""
    with suppress(OSError, ValueError), record.open("rb") as file:
        match header := json.loads(file.readline()):
            case {"path": str(), "project": _, "saved_at": float(), "cause": str(), "existed": bool()}:
                return dict(header) if header.get("format") == FORMAT else None
    return None


def _version(record: Path) -> Version | None:
    if (header := _header(record)) is None:
        return None
    version_id = f"{record.parent.name}-{record.name}"
    return Version(version_id, Path(header["path"]), header["saved_at"], header["cause"], header["existed"])
