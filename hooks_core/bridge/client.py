"""What a connected agent runs at each event: python -I -S client.py HOST.

It passes the payload to a server that keeps the engine loaded, and starts one if there is none. It runs
around every tool call, so it uses only modules that are written in C: `os`, `json` or `socket` would each
cost more than the whole call. It exits 0 with an answer, or 1, which no agent takes for a deny.
"""

import _blake2
import _socket
import posix
import sys

PATIENCE_SECONDS = 60
"""For the server to take the call. Once it has, the hooks' own timeouts apply."""
TAKEN = b"+"
# Shells and agents change these from one call to the next.
PASSING = (
    b"_",
    b"SHLVL",
    b"PWD",
    b"OLDPWD",
    b"TRACEPARENT",
    b"TRACESTATE",
    b"CLAUDE_ENV_FILE",
    b"CLAUDE_EFFORT",
)
_TRIES = 3


def digest(data: bytes) -> str:
    return _blake2.blake2b(data, digest_size=12).hexdigest()


def _enter_folder() -> None:
    """Work in the private folder of sockets, whose whole path may be too long for an address."""
    home = posix.environ.get(b"HOME")
    moved = posix.environ.get(b"MATCHA_HOME") or b"~/.matcha"
    if moved.startswith(b"~/") and home:
        moved = home + moved[1:]
    elif moved.startswith(b"~"):
        import os

        moved = os.path.expanduser(moved)
    for folder in (moved, b"bridge"):
        try:
            posix.chdir(folder)
        except FileNotFoundError:
            import os

            os.makedirs(folder, 0o700, exist_ok=True)  # noqa: PTH103
            posix.chdir(folder)
    found = posix.stat(".")
    if found.st_uid != posix.geteuid():
        raise PermissionError(f"{posix.getcwd()} belongs to another user")
    if found.st_mode & 0o077:
        posix.chmod(".", 0o700)


def _server_name(host: str) -> str:
    """A server has the environment that started it, so another environment or Matcha gets another server."""
    variables = sorted(item for item in posix.environ.items() if item[0] not in PASSING)
    installed = posix.stat(__file__)
    about = (
        host,
        variables,
        sys.executable,
        __file__,
        installed.st_ino,
        installed.st_ctime_ns,
        posix.uname(),
    )
    return digest(repr(about).encode())


def _connect(name: str) -> _socket.socket:
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(PATIENCE_SECONDS)
    try:
        connection.connect(name)
    except (FileNotFoundError, ConnectionRefusedError):
        _start_server(name, connection)
    return connection


def _start_server(name: str, connection: _socket.socket) -> None:
    """The socket listens first, so calls wait in its queue, and fail if the server does."""
    import fcntl

    lock = posix.open("lock", posix.O_WRONLY | posix.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if connection.connect_ex(name) == 0:  # another call was first
            return
        if posix.access(name, posix.F_OK):
            posix.unlink(name)
        listener = _socket.socket(_socket.AF_UNIX)
        listener.bind(name)
        listener.listen(128)
        connection.connect(name)
        log = posix.open("server.log", posix.O_WRONLY | posix.O_CREAT | posix.O_TRUNC | posix.O_APPEND, 0o600)
        if posix.fork() == 0:
            try:
                posix.setsid()
                for target, source in enumerate((listener.fileno(), log, log)):
                    posix.dup2(source, target)
                posix.closerange(3, 1 << 12)  # or an agent that waits for its pipes would wait for the server
                posix.execv(
                    sys.executable,
                    [sys.executable, "-P", "-m", "hooks_core.bridge.server", name, sys.argv[1]],
                )
            finally:
                posix._exit(1)
        listener.close()
    finally:
        posix.close(lock)


def _call(name: str, request: bytes) -> bytes | None:
    """The answer; None if the server went away before it took the call."""
    # A sandboxed command can reach the socket but cannot write here, so it cannot make hooks run outside.
    ticket = f"{digest(request)}.call"
    posix.close(posix.open(ticket, posix.O_WRONLY | posix.O_CREAT, 0o600))
    try:
        connection = _connect(name)
        connection.sendall(b"%16d%b" % (len(request), request))
        if connection.recv(1) != TAKEN:
            return None
    except ConnectionError:
        return None
    finally:
        if posix.access(ticket, posix.F_OK):
            posix.unlink(ticket)
    connection.settimeout(None)
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def main() -> int:
    payload = b"".join(iter(lambda: posix.read(0, 1 << 20), b""))
    try:
        here = posix.getcwdb() if posix.stat(".").st_nlink else b"/"
        _enter_folder()
        name, env_file = _server_name(sys.argv[1]), posix.environ.get(b"CLAUDE_ENV_FILE", b"")
        request = b"\0".join((b"%d" % posix.getpid(), here, env_file, payload))
        answer = next((found for _ in range(_TRIES) if (found := _call(name, request)) is not None), None)
    except OSError as error:
        answer = f"1{error}".encode()
    if answer and answer.startswith(b"0"):
        sys.stdout.buffer.write(answer[1:])
        return 0
    why = (
        answer[1:].decode(errors="replace")
        if answer
        else f"Its server failed; see {posix.getcwd()}/server.log"
    )
    print(f"Matcha's hooks did not run: {why}. To look into it, run: matcha doctor", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
