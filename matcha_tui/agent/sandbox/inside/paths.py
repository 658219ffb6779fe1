"""Finding the file that a caller's path means, as the kernel would for that caller."""

import errno
import os
from typing import NamedTuple

from matcha_tui.agent.sandbox.inside.kernel import AT_FDCWD, Syscall, as_int, failure, pin

_MOST_LINKS = 40
_PUBLIC: tuple[list[str], ...] = ([], ["stat"], ["status"], ["cmdline"], ["comm"])
"""What `ps` may read of the keeper. The kernel would let the keeper open anything of its own."""


class Located(NamedTuple):
    path: str
    """Absolute, with no link on the way."""
    spellings: tuple[str, ...] = ()
    """What it was called before each link was followed."""
    ending: str = ""
    """`/` if only a folder will do; `.` if it was named by dots."""
    is_nameless: bool = False
    """A pipe or a removed file, which `path` reaches under /proc."""


def locate(call: Syscall, folder: int, name: str, *, follow: bool) -> Located:
    """`folder` is the caller's descriptor that a relative name starts from."""
    if not name:
        raise failure(errno.ENOENT)
    ending = "." if name.rstrip("/").rpartition("/")[2] in (".", "..") else "/" if name[-1] == "/" else ""
    follow = follow or ending == "."
    if name[0] != "/":
        name = f"{_folder(call, folder)}/{name}"
    parts = [part for part in name.split("/") if part and part != "."]
    path = "/" + "/".join(parts)
    if ".." in parts or path.startswith("/proc/") or _has_link(path, follow):
        return _walk(call, parts, follow, ending)
    return Located(path, (), ending)


def descriptor_link(call: Syscall, descriptor: int) -> str:
    number = as_int(descriptor)
    return f"/proc/{call.pid}/cwd" if number == AT_FDCWD else f"/proc/{call.pid}/fd/{number}"


def _folder(call: Syscall, descriptor: int) -> str:
    try:
        path = os.readlink(descriptor_link(call, descriptor))
    except FileNotFoundError:
        raise failure(errno.EBADF) from None
    if path[0] != "/":
        raise failure(errno.ENOTDIR)
    return path


def _has_link(path: str, follow: bool) -> bool:
    try:
        os.close(pin(path, 0 if follow else os.O_NOFOLLOW))
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


def _walk(call: Syscall, parts: list[str], follow: bool, ending: str) -> Located:
    here = ""
    spellings: list[str] = []
    while parts:
        name, *parts = parts
        if name == "..":
            here = here.rpartition("/")[0]
            continue
        if here == "/proc":
            name = _process_folder(call, name, parts)
        path = f"{here}/{name}"
        target = _link_target(path, is_last=not parts) if parts or follow else None
        if target is None:
            here = path
            continue
        if path.startswith("/proc/") and not parts and (":[" in target or target.endswith(" (deleted)")):
            return Located(path, tuple(spellings), ending, is_nameless=True)
        if len(spellings) == _MOST_LINKS:
            raise failure(errno.ELOOP)
        spellings.append("" if ".." in parts else "/".join([path, *parts]))
        here = "" if target[0] == "/" else here
        parts = [part for part in target.split("/") if part and part != "."] + parts
    return Located(here or "/", tuple(spellings), ending)


def _process_folder(call: Syscall, name: str, below: list[str]) -> str:
    if name in ("self", "thread-self"):
        process = call.status(b"Tgid").decode()
        return process if name == "self" else f"{process}/task/{call.pid}"
    if name.isdigit() and below not in _PUBLIC and os.path.exists(f"/proc/self/task/{name}"):
        raise failure(errno.EACCES)
    return name


def _link_target(path: str, *, is_last: bool) -> str | None:
    try:
        return os.readlink(path)
    except OSError as error:
        if error.errno == errno.EINVAL or is_last:
            return None
        raise
