"""Telling whether a file is still what it was."""

import hashlib
import os
import stat
import time
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from hooks_core.support.lazy_dataclass import lazy_dataclass

MISSING = "missing"
MAX_SHOWN_BYTES = 1 << 20
# File times are coarse, so a file written just now could change again and keep its stamp.
_SETTLED_NANOSECONDS = 2_000_000_000

Stamp = tuple[int, int, int, int, int] | None


@lazy_dataclass(frozen=True)
class Content:
    digest: str
    data: bytes | None = None
    """None if the file is missing or too large to show."""


def stamp(path: Path) -> Stamp:
    try:
        found = os.stat(path)  # noqa: PTH116  (hundreds run after each call, and this is quicker)
    except (OSError, ValueError):
        return None
    return found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino, found.st_mode


def any_changed(stamps: Mapping[Path, Stamp]) -> bool:
    try:
        # Most are places where nothing is, and `access` says so in half the time.
        return any(
            os.access(path, os.F_OK) if seen is None else stamp(path) != seen for path, seen in stamps.items()
        )
    except ValueError:  # one of them is a path that no file can have
        return any(stamp(path) != seen for path, seen in stamps.items())


def modified_at(path: Path) -> int:
    """In nanoseconds; 0 if it is missing."""
    return seen[1] if (seen := stamp(path)) else 0


def content(path: Path) -> Content:
    """The file's digest, and the very bytes that were hashed."""
    if (seen := stamp(path)) is None or not stat.S_ISREG(seen[-1]):
        return Content(MISSING)
    return _remembered(path, seen) if time.time_ns() - seen[0] > _SETTLED_NANOSECONDS else _read(path, seen)


def _read(path: Path, seen: Stamp) -> Content:
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            data = file.read(MAX_SHOWN_BYTES + 1)
            if len(data) <= MAX_SHOWN_BYTES:
                return Content(hashlib.sha256(data).hexdigest(), data)
            return Content(hashlib.file_digest(file, lambda: hashlib.sha256(data)).hexdigest())
    except OSError:
        # It may still be executable, so any change to it must count.
        return Content(hashlib.sha256(repr(seen).encode()).hexdigest())


_remembered = lru_cache(maxsize=256)(_read)


def signature(status: os.stat_result) -> int:
    """Differs after any write, even one that puts the modification time back."""
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
