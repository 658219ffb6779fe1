"""Other tools' hook files in a scratch home, fired through the real engine."""

import json
import shlex
from dataclasses import dataclass

from hooks_core.domain.events import Agent, Chat, Event, McpTool, ToolCall, ToolResult
from hooks_core.domain.tools import call_named
from hooks_core.system import HookSystem
from tests.support.workspace import Workspace

FILES = {
    "matcha": "~/.matcha/hooks/test.json",
    "claude": "~/.claude/settings.json",
    "codex": "~/.codex/hooks.json",
    "cursor": "~/.cursor/hooks.json",
    "gemini": "~/.gemini/settings.json",
}
CHAT = Chat(session_id="chat-1", turn_id="turn-1", model="scripted", context_tokens=50, context_window=200)
HELPER = Agent(name="general-purpose", id="agent-1", call_id="call-0", description="Look around")
MCP_CALL = ToolCall("db__query", {"sql": "select 1"}, "call-1", McpTool("db", "query", ("db-server", "-v")))
SHELL_OK = ToolResult(text="hi\n", stdout="hi\n", exit_code=0, duration_ms=7)
SHELL_FAILED = ToolResult(text="Exit code 3\noops", stderr="oops\n", exit_code=3, failed=True)
TOOL_ERROR = ToolResult(text="No such file.", failed=True)
DENIED = ToolResult(text="Refused.", failed=True, denied=True)


def call(tool, **arguments):
    return call_named(tool, arguments, "call-1")


def bash(command="touch ran"):
    return call("Bash", command=command)


def event(name, tool=None, result=None, **fields):
    """An event with a shell call, a result and a sub-agent where it needs them."""
    if "Tool" in name or name == "PermissionRequest":
        tool = tool or bash()
    result = result or {"PostToolUse": SHELL_OK, "PostToolUseFailure": SHELL_FAILED}.get(name)
    subject = {"SessionStart": "startup", "SessionEnd": "other", "PreCompact": "auto"}.get(name, "")
    defaults = {"chat": CHAT, "subject": subject} | ({"agent": HELPER} if "Subagent" in name else {})
    return Event(name, tool=tool, result=result, **defaults | fields)


def says(stdout="", stderr="", code=0):
    """A command that prints text or JSON and exits."""
    out, err = (shlex.quote(text if isinstance(text, str) else json.dumps(text)) for text in (stdout, stderr))
    return f"printf %s {out}; printf %s {err} >&2; exit {code}"


def specific(name, **fields):
    return {"hookSpecificOutput": {"hookEventName": name, **fields}}


@dataclass
class Tool:
    """One tool's user-level hook file."""

    workspace: Workspace
    dialect: str

    def add(self, native_event, command=None, file=None, **fields):
        file = file or FILES[self.dialect]
        if self.dialect != "cursor":
            return self.workspace.hook(native_event, command, file=file, **fields)
        path = self.workspace.path(file)
        document = json.loads(path.read_text()) if path.exists() else {"version": 1, "hooks": {}}
        handler = ({"command": command} if command else {}) | fields
        document["hooks"].setdefault(native_event, []).append(handler)
        return self.workspace.write(file, document)

    def system(self, **options):
        return HookSystem(self.workspace.places, **{"full_access": True, "log": False} | options)

    def hooks(self):
        return self.system().catalog.hooks

    def loaded(self, native_event, command="true", **fields):
        self.add(native_event, command, **fields)
        return self.hooks()[-1]

    def selects(self, moment):
        return any(not selection.skipped for selection in self.system().explain(moment))

    async def fire(self, moment, **options):
        system = self.system(**options)
        try:
            return await system.dispatch(moment)
        finally:
            await system.aclose()

    async def verdict(self, native_event, command, moment=None, **fields):
        """Add one hook and fire its event."""
        hook = self.loaded(native_event, command, **fields)
        return await self.fire(moment or event(hook.event))

    async def payload(self, native_event, moment=None):
        await self.verdict(native_event, 'cat > "$HOME/payload"', moment)
        return json.loads(self.workspace.path("~/payload").read_text())


def outcome(verdict):
    """The only run's outcome, and the reason or failure that it gave."""
    (run,) = verdict.runs
    return run.outcome.value, run.reason or run.failure or run.reminder or run.message
