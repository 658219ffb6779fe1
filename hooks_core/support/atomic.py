"""Writes that leave the old file or the new one, whole, and locks between Matcha processes."""

import errno
import hashlib
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hooks_core.support.errors import HookError
from hooks_core.support.places import Places

LOCK_SECONDS = 60
PRIVATE = 0o600
# A mount, a folder that takes no new file, or an owner that this user cannot give a file to.
_NOT_REPLACEABLE = (errno.EBUSY, errno.EXDEV, errno.EROFS, errno.EACCES, errno.EPERM, errno.EINVAL)
_COPY_ACL_AND_XATTR = 0b101


def private_folder(folder: Path) -> Path:
    """Make `folder`, and any missing parent, for the user's eyes only."""
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def replace_file(path: Path, data: bytes, *, new_mode: int = PRIVATE) -> None:
    """Replace `path`, or the file that it links to, keeping its mode, owner and extended attributes.

    `new_mode` is for a new file. One that no other can stand in for, such as a mount, is written in place.
    """
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        if new_mode == PRIVATE:
            private_folder(target.parent)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            _write_beside(target, temporary, data, new_mode)
            temporary.replace(target)
        except OSError as error:
            if error.errno not in _NOT_REPLACEABLE or not target.is_file():
                raise
            _write_in_place(target, data)
    except OSError as error:
        raise HookError(f"Cannot write {path}: {error.strerror}. Nothing was changed.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _write_beside(target: Path, temporary: Path, data: bytes, new_mode: int) -> None:
    old = target.stat() if target.exists() else None
    with open(
        temporary, "xb", opener=lambda name, flags: os.open(name, flags, PRIVATE if old else new_mode)
    ) as file:
        file.write(data)
        file.flush()
        if old:
            made = os.fstat(file.fileno())
            if (made.st_uid, made.st_gid) != (old.st_uid, old.st_gid):
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            _copy_attributes(target, temporary)
        os.fsync(file.fileno())


def _copy_attributes(source: Path, copy: Path) -> None:
    if sys.platform == "darwin":
        import ctypes

        ctypes.CDLL(None).copyfile(os.fsencode(source), os.fsencode(copy), None, _COPY_ACL_AND_XATTR)
        return
    try:
        names = os.listxattr(source)
    except OSError:  # the file system has none
        return
    for name in names:
        with suppress(OSError):  # some are the system's to set
            os.setxattr(copy, name, os.getxattr(source, name))


def _write_in_place(target: Path, data: bytes) -> None:
    with target.open("r+b", buffering=0) as file:
        old = file.readall()
        try:
            _overwrite(file.fileno(), data)
        except OSError:
            _overwrite(file.fileno(), old)  # it fits, since the file is not cut before the end
            raise


def _overwrite(descriptor: int, data: bytes) -> None:
    written = 0
    while written < len(data):
        written += os.pwrite(descriptor, data[written:], written)
    os.ftruncate(descriptor, len(data))
    os.fsync(descriptor)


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
