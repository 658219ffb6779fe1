"""Small jobs on files whose failure is of no concern."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def text_if_small(path: Path, limit: int) -> str | None:
    """None if it is missing, unreadable, over `limit` bytes or no plain file."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= limit:
            return path.read_bytes().decode("utf-8-sig", errors="replace")
    return None


def remove_older(paths: Iterable[Path], days: float) -> None:
    for path in paths:
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > days * 86_400:
                path.unlink()
