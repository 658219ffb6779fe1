"""Writes that leave the old file or the new one, whole, and locks between Matcha processes."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hooks_core.support.errors import HookError
from hooks_core.support.places import Places

LOCK_SECONDS = 60
PRIVATE = 0o600


def private_folder(folder: Path) -> Path:
    """Make `folder`, and any missing parent, for the user's eyes only."""
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def replace_file(path: Path, data: bytes, *, new_mode: int = PRIVATE) -> None:
    """Replace `path`, or the file that it links to, keeping its mode. `new_mode` is for a new file."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        if new_mode == PRIVATE:
            private_folder(target.parent)
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, new_mode)) as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        with suppress(OSError):
            temporary.unlink()
        raise HookError(f"Cannot write {path}: {error.strerror}. Nothing was changed.") from error


@contextmanager
def locked(path: Path, places: Places) -> Iterator[None]:
    """Hold the lock for `path`. It lives in Matcha's home, so that projects get no stray files."""
    from filelock import FileLock, Timeout

    name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:24]
    try:
        lock = FileLock(private_folder(places.matcha_home / "locks") / name)
        lock.acquire(timeout=LOCK_SECONDS, poll_interval=0.005)
    except Timeout:
        raise HookError(f"Another Matcha has been writing {path} for a minute. Try again.") from None
    except OSError as error:
        raise HookError(
            f"Cannot write in {places.matcha_home}: {error.strerror}. Nothing was changed."
        ) from error
    try:
        yield
    finally:
        lock.release()
