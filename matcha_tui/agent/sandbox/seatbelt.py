"""macOS: each command under `sandbox-exec`, with the fences as a Seatbelt profile. Not tried on a Mac."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from hooks_core.support.process.lasting import ProcessGroup, Running
from matcha_tui.agent.sandbox.inside.fences import LINK, READ, Fence
from matcha_tui.agent.sandbox.layout import Layout, SandboxError

PROGRAM = "/usr/bin/sandbox-exec"
_BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm file-read*)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write* file-ioctl (regex "^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))"""
_NETWORK = """\
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd"))"""
_LOOPBACK = """\
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""


class Seatbelt:
    """A command keeps the fences that it started with, and shares the machine's loopback."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._profiles: dict[str, str] = {}
        self.temporary = Path()
        self.is_alive = False

    async def open(self) -> None:
        if not os.access(PROGRAM, os.X_OK):
            raise SandboxError(f"This macOS has no {PROGRAM}.")
        self.temporary, self.is_alive = Path(os.path.realpath(tempfile.mkdtemp(prefix="matcha-"))), True

    def set_fences(self, agent: str, fences: list[Fence]) -> None:
        self._profiles[agent] = profile(self._layout, fences, self.temporary)

    def start(
        self, agent: str, argv: Sequence[str], folder: Path, env: Mapping[str, str], streams: tuple[int, int]
    ) -> Running:
        return ProcessGroup([PROGRAM, "-p", self._profiles[agent], *argv], folder, env, streams)

    async def aclose(self) -> None:
        if self.is_alive:
            self.is_alive = False
            shutil.rmtree(self.temporary, ignore_errors=True)


def profile(layout: Layout, fences: list[Fence], temporary: Path) -> str:
    """Of the rules that fit an act, the last one decides."""
    writable = [temporary, *(layout.folders if layout.is_writable else ())]
    own_sockets = f"(local unix-socket {_below(temporary)}) (remote unix-socket {_below(temporary)})"
    lines = [
        _BASE,
        _NETWORK if layout.has_network else _LOOPBACK,
        "(allow system-socket (socket-domain AF_UNIX))",
        f"(allow network-bind network-inbound network-outbound {own_sockets})",
        f"(allow file-write* {' '.join(map(_below, writable))})",
        f"(deny file-read-data file-write* {_below(layout.matcha_home)})",
        f"(allow file-read-data {' '.join(map(_below, layout.in_view))})",
    ]
    return "\n".join([*lines, *(line for fence in fences for line in _denials(fence))])


def _denials(fence: Fence) -> Iterator[str]:
    named = _matching(fence.pattern, fence)
    if fence.spared:
        named = f"(require-all {named} (require-not {_matching(fence.spared, fence)}))"
    if fence.forbids == LINK:
        yield f"(deny file-write-create (require-all {named} (vnode-type SYMLINK)))"
        # Seatbelt does not look inside a folder that is moved, so those on the way to a fence stay put.
        if ".*" not in fence.pattern:
            yield f"(deny file-write-unlink {named})"
    else:
        yield f"(deny file-write* file-link{' file-read-data' if fence.forbids == READ else ''} {named})"


def _matching(pattern: str, fence: Fence) -> str:
    if fence.ignores_case:
        pattern = re.sub(r"\\.|\[[^\]]*\]|([A-Za-z])", _either_case, pattern)
    return f"(regex {_quoted(f'^({pattern})$')})"


def _either_case(found: re.Match[str]) -> str:
    return f"[{found[1].lower()}{found[1].upper()}]" if found[1] else found[0]


def _below(folder: Path) -> str:
    return f"(subpath {_quoted(str(folder))})"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
