"""What Gemini CLI sends its hooks."""

from datetime import UTC, datetime
from pathlib import Path

from hooks_core.dialects.common.views import (
    BadRewriteError,
    argument,
    changes,
    in_folder,
    inverted,
    merged,
    renamed,
)
from hooks_core.domain.events import Event, EventName, McpTool, ToolCall, ToolResult
from hooks_core.domain.hook import Hook
from hooks_core.domain.tools import EDIT, GLOB, GREP, READ, SHELL, SUBAGENT, WRITE
from hooks_core.support.places import Places
from hooks_core.support.text import Json, unified_diff

NAMES = {
    SHELL: ("run_shell_command",),
    EDIT: ("replace",),
    GREP: ("grep_search", "search_file_content"),
    SUBAGENT: ("invoke_agent",),
}
ARGUMENTS = {
    EDIT: {"replace_all": "allow_multiple"},
    GLOB: {"path": "dir_path"},
    GREP: {"path": "dir_path", "glob": "include_pattern"},
    SUBAGENT: {"subagent_type": "agent_name"},
}
_END_REASONS = {"clear": "clear", "resume": "other"}


def tool_names(call: ToolCall) -> tuple[str, ...]:
    """Gemini CLI's name for the tool, then the name that it once had."""
    return (f"mcp_{call.mcp.server}_{call.mcp.tool}",) if call.mcp else NAMES.get(call.name, (call.name,))


def subject(event: Event) -> str:
    """The source, trigger or reason, in Gemini CLI's words."""
    return _END_REASONS.get(event.subject, "exit") if event.name is EventName.SESSION_END else event.subject


def payload(hook: Hook, event: Event, places: Places) -> Json:
    return {
        "session_id": event.chat.session_id,
        "transcript_path": str(event.chat.transcript_path or ""),
        "cwd": str(places.launch),
        "hook_event_name": hook.native_event,
        "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    } | _event_fields(event)


def restore_input(call: ToolCall, rewrite: Json) -> Json:
    """A rewritten `tool_input`, merged over the old one, in the shape of Matcha's tool."""
    sent = tool_input(call)
    changed = changes(sent, rewrite)
    if call.name == SHELL:
        changed = in_folder(call, changed, "dir_path")
    if call.name == EDIT:
        changed.pop("instruction", None)
    if call.name == READ and changed.keys() & {"start_line", "end_line"}:
        first = changed.pop("start_line", sent.get("start_line")) or 1
        last = changed.pop("end_line", sent.get("end_line"))
        if not isinstance(first, int) or not isinstance(last, int | None):
            raise BadRewriteError("start_line and end_line must be whole numbers")
        changed |= {"offset": first} | ({"limit": last - first + 1} if last else {})
    return merged(call, renamed(changed, inverted(ARGUMENTS.get(call.name, {}))))


def _model_request(event: Event) -> Json:
    messages = [
        {"role": "model" if message["role"] == "assistant" else "user", "content": message["content"]}
        for message in event.details.get("messages", ())
        if message["role"] != "tool" and message["content"]
    ]
    return {"model": event.chat.model, "messages": messages, "config": {}}


def _model_response(event: Event) -> Json:
    usage = event.details.get("token_usage") or {}
    names = {
        "input_tokens": "promptTokenCount",
        "output_tokens": "candidatesTokenCount",
        "total_tokens": "totalTokenCount",
    }
    candidate = {"content": {"role": "model", "parts": [event.message]}, "finishReason": "STOP"}
    return {"text": event.message, "candidates": [candidate], "usageMetadata": renamed(usage, names)}


def _event_fields(event: Event) -> Json:
    match event.name:
        case EventName.NOTIFICATION:
            details = _confirmation(event.tool) if event.tool else {}
            return {"notification_type": "ToolPermission", "message": event.message, "details": details}
        case EventName.USER_PROMPT_SUBMIT:
            return {"prompt": event.prompt}
        case EventName.PRE_MODEL_REQUEST:
            return {"llm_request": _model_request(event)}
        case EventName.POST_MODEL_REQUEST:
            return {"llm_request": _model_request(event), "llm_response": _model_response(event)}
        case EventName.STOP:
            return {
                "prompt": event.prompt,
                "prompt_response": event.message,
                "stop_hook_active": event.continuations > 0,
            }
    if not (call := event.tool):
        return {event.powers.subject: subject(event)}
    fields: Json = {"tool_name": tool_names(call)[0], "tool_input": tool_input(call)}
    if event.result:
        fields["tool_response"] = _tool_response(call, event.result)
    return fields | ({"mcp_context": _mcp_context(call.mcp)} if call.mcp else {})


def tool_input(call: ToolCall) -> Json:
    arguments = renamed(call.input, ARGUMENTS.get(call.name, {}))
    if call.name == EDIT:
        arguments.setdefault("instruction", "Replace old_string with new_string.")
    elif call.name == READ:
        first, count = arguments.pop("offset", None), arguments.pop("limit", None)
        if isinstance(first, int):
            arguments["start_line"] = first
        if isinstance(count, int):
            arguments["end_line"] = arguments.get("start_line", 1) + count - 1
    return arguments


def _tool_response(call: ToolCall, result: ToolResult) -> Json:
    if result.exit_code is not None:
        output = (result.stdout + result.stderr).strip()
        code = f"\nExit Code: {result.exit_code}" if result.exit_code else ""
        return {"llmContent": f"Output: {output or '(empty)'}{code}", "returnDisplay": output}
    if result.failed:
        error = {"message": result.text, "type": "execution_failed"}
        return {"llmContent": result.text, "returnDisplay": result.text, "error": error}
    if call.name == READ:
        return {"llmContent": result.content, "returnDisplay": ""}
    display = _file_diff(call, result) if call.name in (WRITE, EDIT) else result.text
    return {"llmContent": result.text, "returnDisplay": display}


def _file_diff(call: ToolCall, result: ToolResult) -> Json:
    path, before = Path(argument(call, "file_path")), result.before or ""
    return {
        "fileDiff": f"--- {path.name}\n+++ {path.name}\n{unified_diff(before, result.content)}\n",
        "fileName": path.name,
        "filePath": str(path),
        "originalContent": before,
        "newContent": result.content,
        "isNewFile": result.before is None,
    }


def _mcp_context(tool: McpTool) -> Json:
    context: Json = {"server_name": tool.server, "tool_name": tool.tool}
    if tool.command:
        context |= {"command": tool.command[0], "args": list(tool.command[1:])}
    return context | ({"url": tool.url} if tool.url else {})


def _confirmation(call: ToolCall) -> Json:
    if call.mcp:
        return {"type": "mcp", "serverName": call.mcp.server, "toolName": call.mcp.tool}
    if call.name == SHELL:
        return {"type": "exec", "command": argument(call, "command")}
    if call.name in (WRITE, EDIT):
        return {"type": "edit", "filePath": argument(call, "file_path")}
    return {"type": "info"}
