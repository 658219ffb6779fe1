"""Where a session's shell commands start: in a sandbox or outside, and with which environment."""

import asyncio
import os
import shlex
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from hooks_core.domain.events import AFTER_TOOL_EVENTS, Event, PermissionMode, ToolCall, ToolResult
from hooks_core.domain.facts import HooksChanged, Notice
from hooks_core.support.places import bash_path
from hooks_core.support.process.lasting import ProcessGroup, Running
from hooks_core.system import HookSystem
from matcha_tui.agent.sandbox.layout import SandboxError
from matcha_tui.agent.sandbox.settings import SandboxSettings
from matcha_tui.agent.tools.base import ToolContext
from matcha_tui.agent.tools.shell.jobs import BackgroundJobs

if TYPE_CHECKING:
    from matcha_tui.agent.sandbox.sandbox import Sandbox

_UNATTENDED = {
    **dict.fromkeys(("GIT_EDITOR", "EDITOR", "VISUAL"), "true"),
    **dict.fromkeys(("GIT_PAGER", "PAGER"), "cat"),
    "GIT_TERMINAL_PROMPT": "0",
}


class ShellHost:
    def __init__(self, hooks: HookSystem, settings: SandboxSettings | None = None) -> None:
        self._hooks, self.settings = hooks, settings or SandboxSettings()
        self.jobs = BackgroundJobs(hooks.bus, hooks.keeping_guards)
        self.sandbox_problem = ""
        """Why the last try found no sandbox."""
        self._sandboxes: dict[bool, Sandbox] = {}
        self._turn_id = ""
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._follower: asyncio.Task[None] | None = None

    def warn(self, text: str) -> None:
        self._hooks.bus.publish(Notice(text, "warning"))

    def _sandbox(self, mode: PermissionMode) -> "Sandbox":
        from matcha_tui.agent.sandbox.sandbox import Sandbox

        if (is_writable := mode is PermissionMode.SANDBOXED) not in self._sandboxes:
            self._sandboxes[is_writable] = Sandbox(
                self._hooks.catalog, self.settings, is_writable=is_writable
            )
        self._follower = self._follower or asyncio.create_task(self._follow_rules())
        return self._sandboxes[is_writable]

    async def has_sandbox(self, mode: PermissionMode, turn_id: str = "") -> bool:
        """Start and probe it if need be. If there is none, the user hears why, once."""
        if turn_id != self._turn_id:
            self._turn_id = turn_id
            self.look_again()
        try:
            await self._sandbox(mode).prepare()
        except SandboxError as error:
            if (problem := f"There is no sandbox. {error}") != self.sandbox_problem:
                self.sandbox_problem = problem
                then = "are refused in Plan mode" if mode is PermissionMode.PLAN else "ask first"
                self._hooks.bus.publish(Notice(f"{problem} Without one, commands {then}.", "warning"))
            return False
        self.sandbox_problem = ""
        return True

    def look_again(self) -> None:
        for sandbox in self._sandboxes.values():
            sandbox.look_again()

    async def _follow_rules(self) -> None:
        with self._hooks.bus.subscribe(HooksChanged) as changes:
            async for _ in changes:
                for sandbox in self._sandboxes.values():
                    sandbox.refresh()

    def are_streams_wanted(self, call: ToolCall, context: ToolContext) -> bool:
        """Whether a hook may be given this call's output and errors, which payloads have apart."""
        return any(
            (not selection.skipped or selection.hook.paths is not None) and selection.hook.gets_payload
            for name in AFTER_TOOL_EVENTS
            if self._hooks.catalog.for_event(name)
            for selection in self._hooks.explain(
                Event(name, tool=call, result=ToolResult(text=""), chat=context.chat, agent=context.agent)
            )
        )

    async def start(self, call: ToolCall, context: ToolContext, streams: tuple[int, int]) -> Running:
        """Raises OSError, ValueError or SandboxError."""
        script, env_file = call.input["command"], self._hooks.env_file()
        env = _environment(context.chat.session_id)
        # Last, so that a plugin's program never stands in for one of the system's.
        folders = [str(plugin.bin) for plugin in self._hooks.catalog.plugins if plugin.runs and plugin.bin]
        env["PATH"] = os.pathsep.join([env.get("PATH", os.defpath), *folders])
        if call.sandboxed:
            sandbox, exports = self._sandbox(context.chat.permission_mode), ""
            self._hooks.reload_if_stale()
            await sandbox.prepare()  # the mode may have changed since the call was cleared
            with suppress(OSError):
                exports = os.fsdecode(env_file.read_bytes()) if env_file else ""
            return sandbox.start(script, exports, context.chat, context.agent, env, streams)
        self.look_again()
        if env_file and env_file.exists():
            script = f". {shlex.quote(str(env_file))}; {script}"
        return ProcessGroup([bash_path(), "-c", "--", script], self._folder(), env, streams)

    def _folder(self) -> Path:
        """Never a folder above the launch folder, where `rm -r *` would mean other files."""
        if os.path.isdir(launch := self._hooks.places.launch):
            return launch
        if not (self._scratch and os.path.isdir(self._scratch.name)):
            self._scratch = tempfile.TemporaryDirectory(prefix="matcha-", ignore_cleanup_errors=True)
        return Path(self._scratch.name)

    async def aclose(self) -> str:
        """Returns what to say of the jobs that it stopped, if any."""
        stopped = await self.jobs.stop_all()
        if self._follower:
            self._follower.cancel()
        for sandbox in self._sandboxes.values():
            await sandbox.aclose()
        if self._scratch:
            self._scratch.cleanup()
        return stopped


def _environment(session_id: str) -> dict[str, str]:
    env = {**os.environ, **_UNATTENDED, "MATCHA_SESSION_ID": session_id}
    # As config, since GIT_SEQUENCE_EDITOR would also overrule a command's own `-c sequence.editor=`.
    env.pop("GIT_SEQUENCE_EDITOR", None)
    n = int(count) if (count := env.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    setting = {f"GIT_CONFIG_KEY_{n}": "sequence.editor", f"GIT_CONFIG_VALUE_{n}": "true"}
    return env | setting | {"GIT_CONFIG_COUNT": str(n + 1)}
