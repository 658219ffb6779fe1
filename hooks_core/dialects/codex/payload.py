"""What Codex sends its hooks."""

from pathlib import Path

from hooks_core.dialects.claude.payload import PERMISSION_MODES
from hooks_core.dialects.codex.patch import from_patch, patch_path, to_patch
from hooks_core.dialects.common.views import BadRewriteError, argument, inverted, path_or_null, renamed
from hooks_core.domain.events import REQUEST_EVENTS, STOP_EVENTS, Event, EventName, ToolCall, ToolResult
from hooks_core.domain.hook import Hook
from hooks_core.domain.tools import EDIT, SHELL, SUBAGENT, WRITE, claude_names
from hooks_core.support.places import Places
from hooks_core.support.text import Json

_PATCH = ("apply_patch", "Write", "Edit")
_NAMES = {SHELL: ("Bash",), WRITE: _PATCH, EDIT: _PATCH, SUBAGENT: ("spawn_agent", "Agent")}
AGENT_ARGUMENTS = {"prompt": "message", "subagent_type": "agent_type"}
_COMPACTIONS = (EventName.PRE_COMPACT, EventName.POST_COMPACT)


def tool_names(call: ToolCall) -> tuple[str, ...]:
    """Codex's name for the tool, then its aliases. A tool that Codex lacks keeps Matcha's name."""
    return claude_names(call) if call.mcp else _NAMES.get(call.name, (call.name,))


def payload(hook: Hook, event: Event, places: Places) -> Json:
    chat = event.chat
    fields: Json = {
        "session_id": chat.session_id,
        "transcript_path": path_or_null(chat.transcript_path),
        "cwd": str(places.launch),
        "hook_event_name": hook.native_event,
    }
    if event.name is EventName.SESSION_END:
        return fields | {"reason": "other"}
    fields["model"] = chat.model
    if event.name is not EventName.SESSION_START:
        fields["turn_id"] = chat.turn_id
    if event.name in REQUEST_EVENTS:
        details = {key: value for key, value in event.details.items() if key not in ("messages", "reasoning")}
        return fields | details | {"thread_id": event.agent.id or chat.session_id}
    if event.name not in _COMPACTIONS:
        fields["permission_mode"] = PERMISSION_MODES[chat.permission_mode]
    if event.agent.id or event.powers.subject == "agent":
        fields |= {"agent_id": event.agent.id, "agent_type": event.agent.name}
    if event.tool:
        # A relative path must mean the same from the payload's `cwd` and from where the hook runs.
        folder = places.launch if places.launch == hook.origin.folder else None
        return fields | _tool_fields(event, event.tool, folder)
    return fields | _event_fields(event)


def restore_input(call: ToolCall, rewrite: Json) -> Json:
    """A rewritten `tool_input`, in the shape of Matcha's tool. Keys beside `command` are ignored."""
    if call.name == SUBAGENT:
        return renamed(rewrite, inverted(AGENT_ARGUMENTS))
    if call.name not in (SHELL, WRITE, EDIT):
        return rewrite
    if not isinstance(command := rewrite.get("command"), str):
        raise BadRewriteError("command must be text")
    return call.input | {"command": command} if call.name == SHELL else from_patch(call, command)


def _event_fields(event: Event) -> Json:
    if event.name in STOP_EVENTS:
        fields: Json = {
            "stop_hook_active": event.continuations > 0,
            "last_assistant_message": event.message or None,
        }
        if event.name is EventName.SUBAGENT_STOP:
            fields["agent_transcript_path"] = path_or_null(event.agent.transcript_path)
        return fields
    if event.name is EventName.USER_PROMPT_SUBMIT:
        return {"prompt": event.prompt}
    return {event.powers.subject: event.subject} if event.powers.values else {}


def _tool_fields(event: Event, call: ToolCall, folder: Path | None) -> Json:
    tool_input = _tool_input(call, event.result, folder)
    fields: Json = {"tool_name": tool_names(call)[0], "tool_input": tool_input}
    if event.name is EventName.PERMISSION_REQUEST:
        if call.name == SHELL and (description := argument(call, "description")):
            tool_input["description"] = description
        return fields
    if event.result:
        fields["tool_response"] = _tool_response(call, event.result, folder)
    fields["tool_use_id"] = call.id
    if event.agent.call_id:
        fields["parent_tool_use_id"] = event.agent.call_id
    return fields | ({"tool_target_is_remote": False} if call.name in (WRITE, EDIT) else {})


def _tool_input(call: ToolCall, result: ToolResult | None, folder: Path | None) -> Json:
    if call.name == SHELL:
        return {"command": argument(call, "command")}
    if call.name in (WRITE, EDIT):
        return {"command": to_patch(call, result, folder)}
    return renamed(call.input, AGENT_ARGUMENTS) if call.name == SUBAGENT else call.input


def _tool_response(call: ToolCall, result: ToolResult, folder: Path | None) -> Json | str:
    if call.name == SHELL:
        return result.stdout + result.stderr
    if call.name in (WRITE, EDIT):
        change = f"{'A' if call.name == WRITE else 'M'} {patch_path(call, folder)}"
        return (
            f"Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess. Updated the following files:\n{change}\n"
        )
    return result.raw or result.text
