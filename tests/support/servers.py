"""Declaring and watching the MCP and language servers in peers/."""

import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from types import SimpleNamespace

from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import Notice
from hooks_core.system import HookSystem

PEERS = Path(__file__).with_name("peers")


def peer(name, /, *args, **fields):
    """The fields that declare one of the servers in peers/."""
    return {"command": sys.executable, "args": [str(PEERS / f"{name}.py"), *args], **fields}


def declare(workspace, table, file="~/.matcha/config.toml", **servers):
    import tomlkit

    workspace.write(file, tomlkit.dumps({table: servers}))


@asynccontextmanager
async def started(group_type, workspace, **options):
    """A started group of servers. `.hooks` is its system, and `.notices()` takes what the user was told."""
    hooks = HookSystem(workspace.places, **options)
    notices = hooks.bus.subscribe(Notice)
    group = group_type(hooks.catalog, hooks.bus)
    group.hooks, group.notices = hooks, lambda: [notice.text for notice in notices.take()]
    group.start()
    try:
        yield group
    finally:
        await group.aclose()
        await hooks.aclose()


def status_of(group, name):
    return next(status for status in group.statuses() if status.name == name)


def tool_of(group, name):
    return next(tool for tool in group.tools() if tool.spec.name == name)


def tool_names(group):
    return [tool.spec.name for tool in group.tools()]


async def use(group, name, on_output=lambda text: None, **arguments):
    return await tool_of(group, name).run(ToolCall(name, arguments), SimpleNamespace(on_output=on_output))


@contextmanager
def http_peer(workspace, transport="http", token=""):
    """The SDK's server on loopback; gives its address. A later one in the same test takes the same port."""
    port_file = workspace.path("port")
    argv = [sys.executable, PEERS / "sdk_mcp.py", transport, port_file, token]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout.readline() == b"listening\n"
            yield f"http://127.0.0.1:{port_file.read_text()}/{'sse' if transport == 'sse' else 'mcp'}"
        finally:
            process.kill()


def pids_in(workspace):
    path = workspace.path("pids")
    return [int(word) for word in path.read_text().split()] if path.exists() else []
