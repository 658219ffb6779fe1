"""A command's `bind` and `connect`. It reaches a Unix socket only if something inside made it."""

import errno
import os
import socket
import struct
from collections.abc import Callable

from matcha_tui.agent.sandbox.inside.fences import WRITE
from matcha_tui.agent.sandbox.inside.files import FencedError, FileCalls, closing, own_link
from matcha_tui.agent.sandbox.inside.kernel import AT_FDCWD, Syscall, as_int, failure, pin, syscall
from matcha_tui.agent.sandbox.inside.paths import descriptor_link, locate
from matcha_tui.agent.sandbox.inside.waiting import Answer, WaitingCalls

NO_NETWORK = "The sandbox has no network."
_OUTSIDE = "That socket belongs to a program outside the sandbox."
_UNIX = struct.pack("H", socket.AF_UNIX)
_DNS_PORT = struct.pack("!H", 53)
_LONGEST_ADDRESS = 128
_ASKED_BY_LIBC = ("/run/nscd/", "/run/systemd/", "/var/lib/sss/")
"""Name services, which it does without. Naming them would mislead."""


class Sockets:
    def __init__(self, waiting: WaitingCalls, *, has_network: bool) -> None:
        self._waiting, self._has_network = waiting, has_network
        self._made_inside: set[bytes | tuple[int, int, int]] = set()

    def bind(self, call: Syscall, files: FileCalls) -> None:
        address = _address(call)
        with closing(_socket_of(call)) as theirs:
            if path := _path_in(address):
                found = locate(call, AT_FDCWD, path, follow=False)
                files.check(WRITE, found)
                call.adopt_umask()
                os.chdir(descriptor_link(call, AT_FDCWD))  # so that it keeps the name that it was given
                syscall("bind", theirs, address, len(address))
                self._made_inside.add(_identity(os.lstat(found.path)))
            else:
                syscall("bind", theirs, address, len(address))
                self._made_inside.add(address)
        call.answer()

    def connect(self, call: Syscall, report: Callable[[str, str], None]) -> None:
        address, held = _address(call), []
        if path := _path_in(address):
            path = locate(call, AT_FDCWD, path, follow=True).path
            with closing(pin(path)) as pinned:
                if _identity(os.fstat(pinned)) not in self._made_inside:
                    if path.startswith(_ASKED_BY_LIBC) or not os.fstatvfs(pinned).f_flag & os.ST_RDONLY:
                        raise failure(errno.ECONNREFUSED)  # as for a socket file that is left over
                    raise FencedError(path, _OUTSIDE)
                held.append(os.dup(pinned))
            address = _UNIX + own_link(held[0]).encode()
        elif address.startswith(_UNIX) and self._has_network and address not in self._made_inside:
            raise failure(errno.ECONNREFUSED)  # abstract names are shared along with the network
        elif not self._has_network and _is_for_the_network(address):
            report("", NO_NETWORK)
        held.append(theirs := _socket_of(call))

        def connect() -> Answer:
            syscall("connect", theirs, address, len(address))
            return call.answer

        self._waiting.start(call, connect, *held)


def _address(call: Syscall) -> bytes:
    if not 2 <= (size := as_int(call.arguments[2])) <= _LONGEST_ADDRESS:
        raise failure(errno.EINVAL)
    return call.memory(call.arguments[1], size)


def _path_in(address: bytes) -> str:
    return os.fsdecode(address[2:].partition(b"\0")[0]) if address.startswith(_UNIX) else ""


def _is_for_the_network(address: bytes) -> bool:
    """Only for the explanation. It is the namespace that closes the network."""
    family = struct.unpack_from("H", address)[0]
    is_remote = family == socket.AF_INET and address[4:5] not in (b"\x7f", b"\0")
    return is_remote or (family in (socket.AF_INET, socket.AF_INET6) and address[2:4] == _DNS_PORT)


def _socket_of(call: Syscall) -> int:
    # A Python that was built for older systems, such as conda's, has no `os.pidfd_open`.
    with closing(syscall("pidfd_open", int(call.status(b"Tgid")), 0)) as process:
        return syscall("pidfd_getfd", process, as_int(call.arguments[0]), 0)


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    """With the time, since a removed file's number is used again."""
    return status.st_dev, status.st_ino, status.st_mtime_ns
