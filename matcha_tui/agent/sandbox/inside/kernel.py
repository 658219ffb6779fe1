"""The seccomp filter, and the system calls that Python has no function for."""

import ctypes
import errno
import fcntl
import os
import socket
import struct
from collections.abc import Iterable

AT_FDCWD = -100
# Each call's number on x86-64, then on arm64, which lacks the older ones.
_NUMBERS = {
    "open": (2, None), "creat": (85, None), "openat": (257, 56), "openat2": (437, 437),
    "mkdir": (83, None), "mkdirat": (258, 34), "mknod": (133, None), "mknodat": (259, 33),
    "unlink": (87, None), "rmdir": (84, None), "unlinkat": (263, 35),
    "rename": (82, None), "renameat": (264, 38), "renameat2": (316, 276),
    "link": (86, None), "linkat": (265, 37), "symlink": (88, None), "symlinkat": (266, 36),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "truncate": (76, 45), "utimensat": (280, 88), "fchownat": (260, 54),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "socket": (41, 198), "socketpair": (53, 199), "bind": (49, 200), "connect": (42, 203),
    "clone": (56, 220), "clone3": (435, 435), "unshare": (272, 97), "io_uring_setup": (425, 425),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "prctl": (157, 167), "seccomp": (317, 277), "tgkill": (234, 131),
    "pidfd_open": (434, 434), "pidfd_getfd": (438, 438),
}  # fmt: skip
_NEWEST_KNOWN = 462
"""A later call could be one more way to name a path. Programs fall back when a new call is missing."""
MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x45, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_RECEIVE, _SEND, _ADD_DESCRIPTOR, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40182103, 0x40082104
_IS_WAITING = 0x40082102
_NEW_LISTENER, _WAIT_KILLABLE, _ANSWER_TOO = 8, 32, 2
_SET_DUMPABLE, _NEW_USER_NAMESPACE, _NO_SYMLINKS = 4, 0x10000000, 4
_Instruction = tuple[int, int, int, int]

_libc = ctypes.CDLL(None, use_errno=True)
_column, _architecture = MACHINES.get(os.uname().machine, (0, 0))
NUMBER = {name: number for name, numbers in _NUMBERS.items() if (number := numbers[_column]) is not None}


def syscall(name: str, *arguments: int | bytes) -> int:
    values = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = _libc.syscall(NUMBER[name], *values)
    if result < 0:
        raise failure(ctypes.get_errno())
    return result


def failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def pin(path: str, flags: int = 0) -> int:
    """A descriptor that stands for the file at `path`. Any link on the way is an error."""
    how = struct.pack("QQQ", os.O_PATH | os.O_CLOEXEC | flags, 0, _NO_SYMLINKS)
    return syscall("openat2", AT_FDCWD, os.fsencode(path), how, len(how))


def keep_out_debuggers() -> None:
    """The commands have this process's user, and could otherwise read its memory and take its descriptors."""
    syscall("prctl", _SET_DUMPABLE, 0)


def _returning(action: int) -> _Instruction:
    return (_RETURN, 0, 0, action)


def _argument(index: int) -> _Instruction:
    return (_LOAD, 0, 0, 16 + 8 * index)


def _when(test: int, value: int, *then: _Instruction) -> list[_Instruction]:
    return [(test, 0, len(then), value), *then]


def build_filter(handled: Iterable[str]) -> bytes:
    allow, notify = _returning(_ALLOW), _returning(_NOTIFY)
    missing, refuse = _returning(_FAIL | errno.ENOSYS), _returning(_FAIL | errno.EPERM)
    # A datagram can be sent to any socket file with no `connect`.
    streams = [*_when(_IF_EQUAL, socket.SOCK_STREAM, allow), *_when(_IF_EQUAL, socket.SOCK_SEQPACKET, allow)]
    sockets = [
        _argument(0),
        *_when(_IF_EQUAL, socket.AF_UNIX, _argument(1), (_AND, 0, 0, 15), *streams, refuse),
    ]
    for family in (socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK):  # vsock, for one, reaches the host
        sockets += _when(_IF_EQUAL, family, allow)
    sockets.append(_returning(_FAIL | errno.EAFNOSUPPORT))
    rules = {name: [notify] for name in handled} | {
        # O_PATH gives no access, and opening it again comes here.
        "open": [_argument(1), *_when(_IF_ANY_BIT, os.O_PATH, allow), notify],
        "openat": [_argument(2), *_when(_IF_ANY_BIT, os.O_PATH, allow), notify],
        # The keeper must be able to read a caller's paths.
        "prctl": [_argument(0), *_when(_IF_EQUAL, _SET_DUMPABLE, _returning(_FAIL)), allow],
    }
    for names, body in (
        ("socket socketpair", sockets),
        ("clone unshare", [_argument(0), *_when(_IF_ANY_BIT, _NEW_USER_NAMESPACE, refuse), allow]),
        ("openat2 fchmodat2 clone3 io_uring_setup add_key request_key keyctl", [missing]),
        ("setxattr lsetxattr fsetxattr", [_returning(_FAIL | errno.ENOTSUP)]),  # an ACL is a mode
    ):
        rules |= dict.fromkeys(names.split(), body)
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, _architecture), missing, (_LOAD, 0, 0, 0)]
    program += _when(_IF_ABOVE, _NEWEST_KNOWN, missing)
    for name in rules.keys() & NUMBER.keys():
        program += _when(_IF_EQUAL, NUMBER[name], *rules[name])
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*program, allow])


def install_filter(program: bytes) -> int:
    """Put this process and all that it starts under the filter. Returns where their calls arrive."""
    buffer = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
    try:
        return syscall("seccomp", 1, _NEW_LISTENER | _WAIT_KILLABLE, header)
    except OSError:  # before Linux 5.19
        return syscall("seccomp", 1, _NEW_LISTENER, header)


def hand_over_directly(listener: int) -> None:
    """Have the kernel switch between caller and keeper on one processor. From Linux 6.6."""
    fcntl.ioctl(listener, _SET_FLAGS, 1)


class Syscall:
    """One system call, whose caller waits for an answer."""

    def __init__(self, listener: int) -> None:
        self._listener = listener
        self._id, self.pid, self.number, *self.arguments = struct.unpack(
            "QI4xi12x6q", fcntl.ioctl(listener, _RECEIVE, bytes(80))
        )

    def answer(self, error: int = 0, value: int = 0) -> None:
        fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._id, value, -error, 0))

    def let_through(self) -> None:
        """Only for a call that does no harm if its path has changed since it was tested."""
        fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._id, 0, 0, 1))

    def answer_with(self, descriptor: int, flags: int) -> None:
        """Give the caller an open file, and close it here."""
        # A program cannot be run while it is open here for writing, so that caller waits for the close.
        answers_too = 0 if flags & os.O_ACCMODE and os.fstat(descriptor).st_mode & 0o111 else _ANSWER_TOO
        try:
            request = struct.pack("QIIII", self._id, answers_too, descriptor, 0, flags & os.O_CLOEXEC)
            theirs = fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, bytearray(request))
        finally:
            os.close(descriptor)
        if not answers_too:
            self.answer(value=theirs)

    def is_interrupted(self) -> bool:
        """Whether the caller has gone, or has a signal that it cannot handle until it is answered."""
        try:
            with open(f"/proc/{self.pid}/status", "rb") as file:
                fields = dict(line.partition(b":")[::2] for line in file)
            fcntl.ioctl(self._listener, _IS_WAITING, struct.pack("Q", self._id))
        except OSError:
            return True
        own, shared, blocked = (int(fields[name], 16) for name in (b"SigPnd", b"ShdPnd", b"SigBlk"))
        # A signal for the whole process goes to its first thread.
        return bool((own | (shared if int(fields[b"Tgid"]) == self.pid else 0)) & ~blocked)

    def memory(self, address: int, size: int) -> bytes:
        """Up to `size` bytes of the caller's."""
        descriptor = os.open(f"/proc/{self.pid}/mem", os.O_RDONLY)
        try:
            return os.pread(descriptor, size, address)
        except OSError:
            raise failure(errno.EFAULT) from None
        finally:
            os.close(descriptor)

    def text(self, address: int) -> str:
        for size in (256, 4096):
            text, end, _ = self.memory(address, size).partition(b"\0")
            if end:
                return os.fsdecode(text)
        raise failure(errno.ENAMETOOLONG)

    def status(self, field: bytes) -> bytes:
        descriptor = os.open(f"/proc/{self.pid}/status", os.O_RDONLY)
        try:
            return os.read(descriptor, 512).partition(b"\n%s:\t" % field)[2].partition(b"\n")[0]
        finally:
            os.close(descriptor)

    def adopt_umask(self) -> None:
        os.umask(int(self.status(b"Umask"), 8))


def as_int(argument: int) -> int:
    """The kernel ignores the upper half of a register that holds a C int."""
    return (argument + (1 << 31)) % (1 << 32) - (1 << 31)
