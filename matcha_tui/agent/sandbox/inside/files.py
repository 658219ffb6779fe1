"""A command's system calls on files, made for it once the fences allow them."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from matcha_tui.agent.sandbox.inside.fences import CREDENTIALS, EMPTY_FOLDER, LINK, READ, WRITE, Fences
from matcha_tui.agent.sandbox.inside.hard_links import SHARED, has_name_outside
from matcha_tui.agent.sandbox.inside.kernel import AT_FDCWD, Syscall, failure, pin, syscall
from matcha_tui.agent.sandbox.inside.paths import Located, descriptor_link, locate
from matcha_tui.agent.sandbox.inside.waiting import Answer, WaitingCalls

_NO_FOLLOW, _REMOVE_FOLDER, _FOLLOW, _EMPTY_PATH, _EXCHANGE = 0x100, 0x200, 0x400, 0x1000, 2
_READ_AS_EMPTY = ("/.npmrc", "/.yarnrc.yml", "/gradle.properties")
"""Credential files without which a tool works, but not if it finds one that it cannot read."""


class FencedError(OSError):
    def __init__(self, path: str, why: str) -> None:
        super().__init__(errno.EACCES, why)
        self.path, self.why = path, why


@contextmanager
def closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def own_link(descriptor: int) -> str:
    return f"/proc/self/fd/{descriptor}"


class FileCalls:
    """Each method takes the arguments of the system call of its name. One that returns has answered."""

    def __init__(
        self, call: Syscall, fences: Fences, report: Callable[[str, str], None], waiting: WaitingCalls
    ) -> None:
        self._call, self._fences, self._report, self._waiting = call, fences, report, waiting
        self.last_path = ""

    def openat(self, folder: int, name: int, flags: int, mode: int, *_: int) -> None:
        flags &= 0x7FFFFFFF
        must_be_new = flags & os.O_CREAT and flags & os.O_EXCL
        found = self._locate(folder, name, follow=not (flags & os.O_NOFOLLOW or must_be_new), is_old=True)
        if found.path == "/dev/tty":
            found = Located(self._terminal())
        try:
            pinned = self._pin(found)
        except FileNotFoundError:
            if not flags & os.O_CREAT:
                raise
            with self._new_name(found, WRITE, may_exist=True) as (parent, last):
                created = os.open(last, flags | os.O_NOFOLLOW | os.O_NONBLOCK, mode & 0o7777, dir_fd=parent)
            os.set_blocking(created, not flags & os.O_NONBLOCK)
            self._call.answer_with(created, flags)
            return
        with closing(pinned):
            if must_be_new:
                raise failure(errno.EEXIST)
            self._reopen(found, pinned, flags, mode & 0o7777)

    def _reopen(self, found: Located, pinned: int, flags: int, mode: int) -> None:
        status, writes = os.fstat(pinned), flags & (os.O_ACCMODE | os.O_TRUNC)
        kind = status.st_mode
        source, own_flags = own_link(pinned), flags & ~os.O_NOFOLLOW | os.O_NOCTTY
        if flags & os.O_TMPFILE == os.O_TMPFILE:  # it has no name until it is linked
            self._call.adopt_umask()
        else:
            try:
                self.check(WRITE if writes else READ, found)
            except FencedError as fenced:
                is_optional = fenced.why == CREDENTIALS and fenced.path.endswith(_READ_AS_EMPTY)
                if writes or not (stat.S_ISDIR(kind) or is_optional):
                    raise
                self._report(fenced.path, fenced.why)
                source = os.devnull if is_optional else EMPTY_FOLDER
        if writes and not found.is_nameless and has_name_outside(found.path, status):
            raise FencedError(found.path, SHARED)
        if not stat.S_ISFIFO(kind):
            self._call.answer_with(os.open(source, own_flags, mode), flags)
            return
        if os.fstatvfs(pinned).f_flag & os.ST_RDONLY:  # a program outside is at its other end
            raise failure(errno.EROFS)
        kept = os.dup(pinned)

        def wait_for_other_end() -> Answer:
            # Not `os.open`, which would go on waiting after a signal.
            opened = syscall("openat", AT_FDCWD, own_link(kept).encode(), own_flags | os.O_CLOEXEC, 0)
            return lambda: self._call.answer_with(opened, flags)

        self._waiting.start(self._call, wait_for_other_end, kept)

    def _terminal(self) -> str:
        with open(f"/proc/{self._call.pid}/stat", "rb") as file:
            if device := int(file.read().rpartition(b")")[2].split()[4]):
                return f"/dev/pts/{os.minor(device)}"
        raise failure(errno.ENXIO)

    def mkdirat(self, folder: int, name: int, mode: int, *_: int) -> None:
        with self._new_name(self._locate(folder, name), WRITE) as (parent, last):
            os.mkdir(last, mode & 0o7777, dir_fd=parent)
        self._call.answer()

    def mknodat(self, folder: int, name: int, mode: int, *_: int) -> None:
        with self._new_name(self._locate(folder, name), WRITE) as (parent, last):
            os.mknod(last, mode & 0xFFFF, dir_fd=parent)
        self._call.answer()

    def symlinkat(self, target: int, folder: int, name: int, *_: int) -> None:
        with self._new_name(self._locate(folder, name), LINK) as (parent, last):
            os.symlink(self._call.text(target), last, dir_fd=parent)
        self._call.answer()

    def linkat(self, old_folder: int, old: int, folder: int, name: int, flags: int, *_: int) -> None:
        source = self._locate(old_folder, old, follow=bool(flags & _FOLLOW), may_be_empty=flags & _EMPTY_PATH)
        with closing(self._pin(source)) as pinned:
            self.check(WRITE, source)  # a second name would be outside the fence
            with self._new_name(self._locate(folder, name), _act(os.fstat(pinned))) as (parent, last):
                os.link(own_link(pinned), last, dst_dir_fd=parent, follow_symlinks=True)
        self._call.answer()

    def unlinkat(self, folder: int, name: int, flags: int, *_: int) -> None:
        found = self._locate(folder, name)
        with _parent(found) as (parent, last):
            self.check(_act(os.lstat(last, dir_fd=parent)), found)
            (os.rmdir if flags & _REMOVE_FOLDER else os.unlink)(last, dir_fd=parent)
        self._call.answer()

    def renameat2(self, old_folder: int, old: int, folder: int, name: int, flags: int, *_: int) -> None:
        source, target = self._locate(old_folder, old), self._locate(folder, name)
        with _parent(source) as (old_parent, old_last), _parent(target) as (parent, last):
            if not flags and self._changes_nothing(source, target):
                os.unlink(old_last, dir_fd=old_parent)
                self._call.answer()
                return
            self._check_move(source, target)
            if flags & _EXCHANGE:
                self._check_move(target, source)
            elif os.path.islink(target.path):
                self.check(LINK, target)
            syscall("renameat2", old_parent, os.fsencode(old_last), parent, os.fsencode(last), flags)
        self._call.answer()

    def _changes_nothing(self, source: Located, target: Located) -> bool:
        """Git saves its config anew for each branch that is renamed or removed, most often as it was."""
        if source.path != f"{target.path}.lock" or not self._fences.against(WRITE, target.path):
            return False
        self.check(WRITE, source)
        self.check(READ, target)
        are_files = all(os.path.isfile(end.path) and not os.path.islink(end.path) for end in (source, target))
        if not are_files:
            return False
        with open(source.path, "rb") as new, open(target.path, "rb") as old:
            return new.read(len(saved := old.read()) + 1) == saved

    def _check_move(self, source: Located, target: Located) -> None:
        """A folder takes along all that is in it, out of a fence or into one."""
        waiting = [""]
        while waiting:
            below = waiting.pop()
            status = os.lstat(source.path + below)
            for end in (source, target):
                self.check(_act(status), Located(end.path + below) if below else end)
            if stat.S_ISDIR(status.st_mode):
                waiting += [f"{below}/{name}" for name in os.listdir(source.path + below)]

    def fchmodat(self, folder: int, name: int, mode: int, *_: int) -> None:
        with self._existing(self._locate(folder, name, follow=True)) as file:
            os.chmod(file, mode & 0o7777)
        self._call.answer()

    def fchmod(self, descriptor: int, mode: int, *_: int) -> None:
        with self._existing(self._locate(descriptor, 0, may_be_empty=True)) as file:
            os.chmod(file, mode & 0o7777)
        self._call.answer()

    def truncate(self, name: int, length: int, *_: int) -> None:
        with self._existing(found := self._locate(AT_FDCWD, name, follow=True)) as file:
            if not found.is_nameless and has_name_outside(found.path, os.stat(file)):
                raise FencedError(found.path, SHARED)
            os.truncate(file, length)
        self._call.answer()

    def utimensat(self, folder: int, name: int, times: int, flags: int, *_: int) -> None:
        found = self._locate(folder, name, follow=not flags & _NO_FOLLOW, may_be_empty=True, is_old=True)
        with self._existing(found):
            self._call.let_through()

    def _locate(
        self, folder: int, name: int, *, follow: bool = False, may_be_empty: int = False, is_old: bool = False
    ) -> Located:
        """`is_old` is for a call that makes and removes no name, where `link/` means the link's folder."""
        text = self._call.text(name) if name else ""
        if not text and may_be_empty:
            text, follow = descriptor_link(self._call, folder), True
        found = locate(self._call, folder, text, follow=follow or (is_old and text.endswith("/")))
        self.last_path = found.path
        return found

    def _pin(self, found: Located) -> int:
        if not found.is_nameless:
            return pin(found.path, os.O_DIRECTORY if found.ending else os.O_NOFOLLOW)
        # The caller may have put another file under that number since.
        pinned = os.open(found.path, os.O_PATH)
        status = os.fstat(pinned)
        was_called = os.readlink(own_link(pinned)).removesuffix(" (deleted)")
        # One made with O_TMPFILE is called by its number, also after it has been given a name.
        has_other_name = (
            status.st_nlink and was_called[0] == "/" and not was_called.endswith(f"/#{status.st_ino}")
        )
        if has_other_name or self._fences.against(WRITE if status.st_nlink else READ, was_called):
            os.close(pinned)
            raise failure(errno.EACCES)
        return pinned

    def check(self, act: int, found: Located) -> None:
        for path in filter(None, (*found.spellings, found.path)):
            if fence := self._fences.against(act, path):
                raise FencedError(path, fence.why)

    @contextmanager
    def _existing(self, found: Located) -> Iterator[str]:
        with closing(self._pin(found)) as pinned:
            self.check(WRITE, found)
            yield own_link(pinned)

    @contextmanager
    def _new_name(self, found: Located, act: int, *, may_exist: bool = False) -> Iterator[tuple[int, str]]:
        if not may_exist and os.path.lexists(found.path):  # `mkdir -p` must hear this, fenced or not
            raise failure(errno.EEXIST)
        with _parent(found) as place:
            self.check(act, found)
            self._call.adopt_umask()
            yield place


def _act(status: os.stat_result) -> int:
    return LINK if stat.S_ISLNK(status.st_mode) else WRITE


@contextmanager
def _parent(found: Located) -> Iterator[tuple[int, str]]:
    if found.ending == ".":
        raise failure(errno.EINVAL)
    folder, _, last = found.path.rpartition("/")
    with closing(pin(folder or "/", os.O_DIRECTORY)) as parent:
        yield parent, last + found.ending


_CREAT = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
FILE_CALLS: dict[str, Callable[..., None]] = {
    "openat": FileCalls.openat,
    "mkdirat": FileCalls.mkdirat,
    "mknodat": FileCalls.mknodat,
    "symlinkat": FileCalls.symlinkat,
    "linkat": FileCalls.linkat,
    "unlinkat": FileCalls.unlinkat,
    "renameat2": FileCalls.renameat2,
    "fchmodat": FileCalls.fchmodat,
    "fchmod": FileCalls.fchmod,
    "truncate": FileCalls.truncate,
    "utimensat": FileCalls.utimensat,
    # The rest are older or narrower forms of those.
    "fchownat": lambda files, at, name, _, __, flags, *___: files.utimensat(at, name, 0, flags),
    "open": lambda files, *given: files.openat(AT_FDCWD, *given),
    "creat": lambda files, name, mode, *_: files.openat(AT_FDCWD, name, _CREAT, mode),
    "mkdir": lambda files, *given: files.mkdirat(AT_FDCWD, *given),
    "mknod": lambda files, *given: files.mknodat(AT_FDCWD, *given),
    "symlink": lambda files, target, name, *_: files.symlinkat(target, AT_FDCWD, name),
    "link": lambda files, old, name, *_: files.linkat(AT_FDCWD, old, AT_FDCWD, name, 0),
    "unlink": lambda files, name, *_: files.unlinkat(AT_FDCWD, name, 0),
    "rmdir": lambda files, name, *_: files.unlinkat(AT_FDCWD, name, _REMOVE_FOLDER),
    "rename": lambda files, old, name, *_: files.renameat2(AT_FDCWD, old, AT_FDCWD, name, 0),
    "renameat": lambda files, *given: files.renameat2(*given[:4], 0),
    "chmod": lambda files, *given: files.fchmodat(AT_FDCWD, *given),
}
