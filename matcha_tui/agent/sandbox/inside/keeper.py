"""The keeper's loop. When Matcha goes, however it goes, this ends, and the kernel ends all that is inside.

It hears `fences`, `run` and `signal`. It says `ready`, and of a command `refused`, `exited` and `gone`.
"""

import errno
import os
import resource
import select
import signal
import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

from matcha_tui.agent.sandbox.inside import kernel
from matcha_tui.agent.sandbox.inside.channel import Channel
from matcha_tui.agent.sandbox.inside.fences import Fence, Fences
from matcha_tui.agent.sandbox.inside.files import FILE_CALLS, FencedError, FileCalls
from matcha_tui.agent.sandbox.inside.sockets import Sockets
from matcha_tui.agent.sandbox.inside.waiting import CHECK_SECONDS, WaitingCalls

READ_ONLY = "That place is read-only in the sandbox."
_MARK = "MATCHA_COMMAND_ID"
_MOST_REPORTS = 3
"""For one reason and one command."""
_NAMES = {number: name for name, number in kernel.NUMBER.items()}


class KeptCommand:
    """A command, with everything that it starts."""

    def __init__(self, id: int, agent: str, pid: int, outbox: SimpleQueue[tuple[object, ...]]) -> None:
        self.id, self.agent, self.pid, self._outbox = id, agent, pid, outbox
        self._reported: dict[str, set[str]] = {}

    def report(self, path: str, why: str) -> None:
        paths = self._reported.setdefault(why, set())
        if len(paths) < _MOST_REPORTS and path not in paths and "__pycache__" not in path:
            paths.add(path)
            self._outbox.put(("refused", self.id, path, why))

    def signal(self, number: int) -> None:
        """Its process group, and the daemons that have left it."""
        with suppress(OSError):
            os.killpg(self.pid, number)
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
                if os.getpgid(pid) != self.pid and f"{_MARK}={self.id}\0".encode() in file.read():
                    os.kill(pid, number)


class Keeper:
    def __init__(self, channel: Channel, *, has_network: bool) -> None:
        self._channel, self._waiting = channel, WaitingCalls()
        self._sockets = Sockets(self._waiting, has_network=has_network)
        self._fences: dict[str, Fences] = {}
        """By agent."""
        self._filter = kernel.build_filter([*FILE_CALLS, "bind", "connect"])
        self._commands: dict[int, KeptCommand] = {}
        """By the descriptor at which their system calls arrive."""
        self._leaders: dict[int, int] = {}
        self._outbox: SimpleQueue[tuple[object, ...]] = SimpleQueue()
        self._poll = select.poll()
        self._file_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._umask = os.umask(0)

    def serve(self) -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (self._file_limit[1], self._file_limit[1]))
        signals, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets only the signals that it handles
        for descriptor in (signals, self._channel.connection):
            self._poll.register(descriptor, select.POLLIN)
        threading.Thread(target=self._send_messages, daemon=True).start()
        self._outbox.put(("ready", 0, os.getpid(), os.readlink("/proc/self/ns/net")))
        checked = 0.0
        while True:
            ready = dict(self._poll.poll(1000 * CHECK_SECONDS if self._waiting else None))
            if self._waiting and time.monotonic() - checked >= CHECK_SECONDS:
                self._waiting.check()
                checked = time.monotonic()
            for listener in ready.keys() & self._commands.keys():
                if ready[listener] & select.POLLHUP:
                    self._forget(listener)
                elif ready[listener] & select.POLLIN:
                    with suppress(OSError):  # the caller has been killed
                        self._answer(kernel.Syscall(listener), self._commands[listener])
            if signals in ready:
                os.read(signals, 4096)
                self._reap()
            if self._channel.connection.fileno() in ready:
                for kind, *rest in self._channel.receive():
                    getattr(self, f"_on_{kind}")(*rest)

    def _send_messages(self) -> None:
        """Apart from the loop, so that neither side waits for the other to read."""
        with suppress(OSError):
            while True:
                self._channel.send(*self._outbox.get())

    def _answer(self, call: kernel.Syscall, command: KeptCommand) -> None:
        name = _NAMES[call.number]
        files = FileCalls(call, self._fences[command.agent], command.report, self._waiting)
        try:
            if name == "connect":
                self._sockets.connect(call, command.report)
            elif name == "bind":
                self._sockets.bind(call, files)
            else:
                FILE_CALLS[name](files, *call.arguments)
        except OSError as error:
            if isinstance(error, FencedError):
                command.report(error.path, error.why)
            elif error.errno == errno.EROFS:
                command.report(files.last_path, READ_ONLY)
            call.answer(error.errno or errno.EIO)
        except (ValueError, OverflowError, RuntimeError):  # nonsense for arguments, or no thread to be had
            call.answer(errno.EINVAL)

    def _on_fences(self, agent: str, fences: list[list[object]]) -> None:
        self._fences[agent] = Fences(map(Fence._make, fences))

    def _on_signal(self, id: int, number: int) -> None:
        for command in self._commands.values():
            if command.id == id:
                command.signal(number)

    def _on_run(self, id: int, agent: str, argv: list[str], folder: str, environment: dict[str, str]) -> None:
        streams = [self._channel.descriptors.pop(0) for _ in range(2)]
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                if (pid := os.fork()) == 0:
                    self._become(argv, folder, environment | {_MARK: str(id)}, streams, theirs)
            listeners = socket.recv_fds(ours, 1, 1)[1]
        for stream in streams:
            os.close(stream)
        self._leaders[pid] = id
        for listener in listeners:
            os.set_inheritable(listener, False)
            with suppress(OSError):
                kernel.hand_over_directly(listener)
            self._commands[listener] = KeptCommand(id, agent, pid, self._outbox)
            self._poll.register(listener, select.POLLIN)
        if not listeners:
            self._outbox.put(("gone", id))

    def _become(
        self, argv: list[str], folder: str, env: dict[str, str], streams: list[int], parent: socket.socket
    ) -> None:
        try:
            for number, stream in enumerate(streams, 1):
                os.dup2(stream, number)
            os.setsid()
            os.chdir(folder)
            os.umask(self._umask)
            resource.setrlimit(resource.RLIMIT_NOFILE, self._file_limit)
            for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored, signal.SIG_DFL)
            socket.send_fds(parent, [b"."], [kernel.install_filter(self._filter)])
            os.execve(argv[0], argv, env)
        except (OSError, ValueError) as error:
            os.write(2, f"The command could not be started in the sandbox: {error}\n".encode())
        finally:
            os._exit(126)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if id := self._leaders.pop(ended[0], None):
                    # `gone` goes first, so that Matcha knows at the exit whether anything is left running.
                    for listener, events in self._poll.poll(0):
                        if listener in self._commands and events & select.POLLHUP:
                            self._forget(listener)
                    self._outbox.put(("exited", id, os.waitstatus_to_exitcode(ended[1])))

    def _forget(self, listener: int) -> None:
        self._poll.unregister(listener)
        os.close(listener)
        self._outbox.put(("gone", self._commands.pop(listener).id))


def main(descriptor: int, has_network: bool) -> None:
    kernel.keep_out_debuggers()
    os.set_inheritable(descriptor, False)
    with suppress(EOFError):
        Keeper(Channel(socket.socket(fileno=descriptor)), has_network=has_network).serve()
    os._exit(0)
