"""Running commands in a real sandbox, as the loop does once a call is cleared."""

import shutil
import subprocess
import sys
from functools import cache

import pytest

from hooks_core.domain.events import Agent, Chat, PermissionMode, ToolCall
from hooks_core.domain.tools import SHELL
from hooks_core.system import HookSystem
from matcha_tui.agent.tools.base import ToolContext
from matcha_tui.agent.tools.shell.host import ShellHost
from matcha_tui.agent.tools.shell.tools import ShellTool

IDENTITY = "-c user.name=a -c user.email=a@example.com"


@cache
def _why_not():
    """Asked of bubblewrap itself, so that a fault in Matcha fails a test and never skips it."""
    if sys.platform != "linux" or not shutil.which("bwrap"):
        return "bubblewrap is not installed, so the sandbox is not tested"
    argv = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    tried = subprocess.run(argv, capture_output=True, text=True)
    return (
        f"bubblewrap cannot run here, so the sandbox is not tested: {tried.stderr}"
        if tried.returncode
        else ""
    )


def require_bubblewrap():
    if why := _why_not():
        pytest.skip(why)


class Box:
    def __init__(self, places, settings=None, mode="sandboxed"):
        self.hooks = HookSystem(places, log=False)
        self.host, self.mode = ShellHost(self.hooks, settings), PermissionMode(mode)

    async def run(self, command, agent=None, **input):
        assert await self.host.has_sandbox(self.mode), self.host.sandbox_problem
        context = ToolContext(
            places=self.hooks.places,
            chat=Chat(session_id="chat-1", permission_mode=self.mode),
            agent=agent or Agent(),
            ask=None,
            on_output=lambda _: None,
        )
        call = ToolCall(SHELL, {"command": command, **input}, sandboxed=True)
        return await ShellTool(self.host).run(call, context)

    async def output(self, command):
        result = await self.run(command)
        assert not result.failed, result.text
        return result.text

    async def that_work(self, *commands):
        """Those of the commands that exit with 0."""
        return [command for command in commands if not (await self.run(command)).failed]

    async def aclose(self):
        await self.host.aclose()
        await self.hooks.aclose()
