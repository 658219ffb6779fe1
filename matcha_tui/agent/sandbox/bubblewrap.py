"""Linux: one bubblewrap for the whole session, so that its commands share a loopback and a /tmp."""

import asyncio
import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import matcha_tui
from hooks_core.support.process.lasting import Running
from matcha_tui.agent.sandbox.inside.channel import Channel
from matcha_tui.agent.sandbox.inside.fences import EMPTY_FOLDER, Fence
from matcha_tui.agent.sandbox.layout import Layout, SandboxError

_INSTALL = "Install it with `sudo apt install bubblewrap` (or dnf, pacman, zypper), then start Matcha again."
_NAMESPACES = (
    "It needs user namespaces, which many containers forbid. On Ubuntu 24.04 and later, "
    "allow them with AppArmor's bwrap-userns-restrict profile, from the apparmor-profiles package."
)
_OLDEST_LINUX = (5, 14)
_START_SECONDS = 20
_PACKAGE = Path(matcha_tui.__file__).resolve().parent
_ENDED = "The sandbox itself ended, and this command with it. The next command starts a new one."
_KEEPER = (
    "import sys; sys.path.append(sys.argv[1]); from matcha_tui.agent.sandbox.inside.keeper import main; "
    "main(int(sys.argv[2]), sys.argv[3] == 'True')"
)
_TMP = Path("/tmp")


class _Inside(Running):
    def __init__(self, channel: Channel, id: int) -> None:
        super().__init__()
        self._channel, self._id = channel, id

    def signal(self, number: int) -> None:
        with suppress(OSError):  # the sandbox has ended, and this with it
            self._channel.send("signal", self._id, number)


class Bubblewrap:
    temporary = _TMP

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._commands: dict[int, Running] = {}
        self._ids = itertools.count(1)
        self._process: subprocess.Popen[bytes] | None = None
        self._ready: asyncio.Future[list[Any]] = asyncio.get_running_loop().create_future()
        self.is_alive = False

    async def open(self) -> None:
        program = _find_program(self._layout)
        ours, theirs = socket.socketpair()
        self._channel, self.is_alive = Channel(ours), True
        asyncio.get_running_loop().add_reader(ours, self._receive)
        keeper = [os.path.realpath(sys.executable), "-I", "-S", "-c", _KEEPER, str(_PACKAGE.parent)]
        keeper += [str(theirs.fileno()), str(self._layout.has_network)]
        with theirs:
            self._launch([program, *_arguments(self._layout), "--", *keeper], theirs.fileno())
        await asyncio.wait([self._ready], timeout=_START_SECONDS)
        if not (self._ready.done() and self._ready.result()):
            said = await self._end()
            raise SandboxError(f"bubblewrap did not start: {said or 'it gave no reason'}. {_NAMESPACES}")
        pid, network = self._ready.result()
        if pid != 1 or (not self._layout.has_network and network == os.readlink("/proc/self/ns/net")):
            raise SandboxError(f"{program} ran a command without isolating it. {_INSTALL}")

    def _launch(self, argv: list[str], channel: int) -> None:
        # The keeper's environment can be read inside, so it gets only what decides how it starts.
        env = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "LANG", "LC_ALL") if name in os.environ}
        try:
            self._process = subprocess.Popen(
                argv,
                cwd="/",
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[channel],
                start_new_session=True,
            )
        except OSError as error:
            raise SandboxError(f"{argv[0]} cannot be run: {error.strerror}. {_INSTALL}") from error

    def set_fences(self, agent: str, fences: list[Fence]) -> None:
        with suppress(OSError):  # the next `start` says it
            self._channel.send("fences", agent, fences)

    def start(
        self, agent: str, argv: Sequence[str], folder: Path, env: Mapping[str, str], streams: tuple[int, int]
    ) -> Running:
        id = next(self._ids)
        self._channel.send("run", id, agent, argv, str(folder), env, descriptors=streams)
        self._commands[id] = _Inside(self._channel, id)
        return self._commands[id]

    def _receive(self) -> None:
        try:
            messages = self._channel.receive()
        except EOFError:
            for cut_off in self._commands.values():
                cut_off.refusals.append(("", _ENDED))
            self._disconnect()
            return
        for kind, id, *rest in messages:
            if kind == "ready":
                self._ready.set_result(rest)
            elif command := self._commands.get(id):
                if kind == "refused":
                    command.refusals.append((rest[0], rest[1]))
                elif kind == "exited":
                    command.exited.set_result(rest[0])
                else:
                    command.gone.set_result(None)
                if command.exited.done() and command.gone.done():
                    del self._commands[id]

    def _disconnect(self) -> None:
        if not self.is_alive:
            return
        self.is_alive = False
        asyncio.get_running_loop().remove_reader(self._channel.connection)
        self._channel.connection.close()
        if not self._ready.done():
            self._ready.set_result([])
        for command in self._commands.values():
            if not command.exited.done():
                command.exited.set_result(-signal.SIGKILL)
            if not command.gone.done():
                command.gone.set_result(None)

    async def _end(self) -> str:
        """Returns the last line that bubblewrap or the keeper printed."""
        self._disconnect()
        process, self._process = self._process, None
        if process is None:
            return ""
        try:
            _, said = await asyncio.to_thread(process.communicate, timeout=2)
        except subprocess.TimeoutExpired:
            process.kill()
            return ""
        return said.decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")

    async def aclose(self) -> None:
        await self._end()


def _find_program(layout: Layout) -> str:
    system = os.uname()
    release = tuple(map(int, re.findall(r"\d+", system.release)[:2]))
    if system.machine not in ("x86_64", "aarch64") or release < _OLDEST_LINUX:
        raise SandboxError(
            f"It needs Linux 5.14 or later on x86-64 or arm64, not {system.release} on {system.machine}."
        )
    # Never one that the project supplies.
    folders = [Path(os.path.realpath(folder)) for folder in os.get_exec_path()]
    trusted = [str(folder) for folder in folders if not any(map(folder.is_relative_to, layout.folders))]
    if program := shutil.which("bwrap", path=os.pathsep.join(trusted)):
        return program
    raise SandboxError(f"bubblewrap (bwrap) is not installed. {_INSTALL}")


def _privileges(layout: Layout) -> list[str]:
    """None, but that root can work in another user's project, which a user namespace would shut it out of."""
    if os.geteuid() == 0 and any(folder.stat().st_uid for folder in layout.folders):
        return ["--cap-drop", "ALL", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER"]
    return ["--cap-drop", "ALL", "--unshare-user"]


def _arguments(layout: Layout) -> list[str]:
    words = ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--as-pid-1"]
    words += [] if layout.has_network else ["--unshare-net"]
    words += [*_privileges(layout), "--new-session", "--ro-bind", "/", "/"]
    words += ["--dev", "/dev", "--dir", EMPTY_FOLDER, "--proc", "/proc", "--tmpfs", str(_TMP)]
    # Whatever the private /tmp or the cover on Matcha's home would hide, and is needed.
    needed = [layout.home, layout.outputs, _PACKAGE, Path(os.path.realpath(sys.base_prefix))]
    needed += [
        Path(folder).parent if folder.endswith("/bin") else Path(folder) for folder in os.get_exec_path()
    ]
    needed += map(Path, os.get_exec_path())
    covers = (_TMP, layout.matcha_home)
    mounts = {
        path: "--ro-bind"
        for path in (Path(os.path.realpath(path)) for path in needed)
        if any(cover in path.parents for cover in covers)
        and os.path.isdir(path)
        and not any(map(path.is_relative_to, layout.folders))
    }
    mounts |= dict.fromkeys(layout.folders, "--bind" if layout.is_writable else "--ro-bind")
    mounts |= {layout.matcha_home: "--tmpfs"} | dict.fromkeys(layout.in_view, "--ro-bind")
    for path in sorted(mounts):  # a folder before what is in it
        words += [mounts[path], *[str(path)] * (1 if mounts[path] == "--tmpfs" else 2)]
    return [*words, "--remount-ro", str(layout.matcha_home), "--chdir", "/"]
