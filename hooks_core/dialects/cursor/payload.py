"""What Cursor sends its hooks."""

import shlex

from hooks_core.dialects.common.views import (
    argument,
    changes,
    edited,
    file_text,
    in_folder,
    inverted,
    merged,
    path_or_null,
    renamed,
)
from hooks_core.domain.events import Event, EventName, McpTool, ToolCall, ToolResult
from hooks_core.domain.hook import Hook
from hooks_core.domain.tools import EDIT, GREP, READ, SHELL, SUBAGENT, WEB_FETCH, WRITE
from hooks_core.support.places import Places
from hooks_core.support.text import Json, compact_json

VERSION = "matcha"

_NAMES = {
    SHELL: "Shell",
    READ: "Read",
    WRITE: "Write",
    EDIT: "Write",
    GREP: "Grep",
    SUBAGENT: "Task",
    WEB_FETCH: "WebFetch",
}
STATUSES = {EventName.INTERRUPT: "aborted", EventName.STOP_FAILURE: "error"}
FOLDER_KEYS = ("cwd", "working_directory")
GREP_ARGUMENTS = {"path": "file_path"}


def tool_name(call: ToolCall) -> str:
    return f"MCP:{call.mcp.tool}" if call.mcp else _NAMES.get(call.name, call.name)


def subagent_type(event: Event) -> str:
    return "generalPurpose" if event.agent.name == "general-purpose" else event.agent.name


def payload(hook: Hook, event: Event, places: Places) -> Json:
    chat = event.chat
    common: Json = {
        "conversation_id": chat.session_id,
        "generation_id": chat.turn_id,
        "session_id": chat.session_id,
        "model": chat.model,
        "hook_event_name": hook.native_event,
        "cursor_version": VERSION,
        "workspace_roots": [str(hook.origin.folder)],
        "user_email": None,
        "transcript_path": path_or_null(chat.transcript_path),
    }
    if event.tool:
        return common | _tool_fields(hook.native_event, event.tool, event.result, str(places.launch))
    return common | _event_fields(hook.native_event, event)


def restore_input(call: ToolCall, places: Places, rewrite: Json) -> Json:
    """An `updated_input`, merged over what was sent, in the shape of Matcha's tool."""
    changed = changes(_tool_input(call, None, str(places.launch)), rewrite)
    if call.name == SHELL:
        changed = in_folder(call, changed, *FOLDER_KEYS)
    if call.name == EDIT and "content" in changed:
        whole = {"old_string": file_text(call) or "", "new_string": changed.pop("content")}
        changed |= whole | {"replace_all": False}
    return merged(call, renamed(changed, inverted(GREP_ARGUMENTS)) if call.name == GREP else changed)


def _event_fields(native_event: str, event: Event) -> Json:
    match native_event:
        case "sessionStart":
            return {"is_background_agent": False, "composer_mode": "agent"}
        case "beforeSubmitPrompt":
            attachments = [{"type": "file", "file_path": str(path)} for path in event.attachments]
            return {"prompt": event.prompt, "attachments": attachments}
        case "afterAgentResponse":
            return {"text": event.message}
        case "afterAgentThought":
            return {"text": event.details.get("reasoning", "")}
        case "stop":
            return {"status": STATUSES.get(event.name, "completed"), "loop_count": event.continuations}
        case "preCompact":
            return _compaction_fields(event)
        case "sessionEnd":
            reason = "completed" if event.subject == "other" else "user_close"
            return {
                "reason": reason,
                "duration_ms": 0,
                "is_background_agent": False,
                "final_status": "completed",
            }
    return _subagent_fields(event)


def _compaction_fields(event: Event) -> Json:
    chat = event.chat
    return {
        "trigger": event.subject,
        "context_usage_percent": round(chat.context_percent),
        "context_tokens": chat.context_tokens,
        "context_window_size": chat.context_window,
        "message_count": chat.message_count,
        "messages_to_compact": chat.message_count,
        "is_first_compaction": False,
    }


def _subagent_fields(event: Event) -> Json:
    agent = event.agent
    fields: Json = {"subagent_id": agent.id, "subagent_type": subagent_type(event), "task": event.prompt}
    if event.name is EventName.SUBAGENT_START:
        return fields | {
            "parent_conversation_id": event.chat.session_id,
            "tool_call_id": agent.call_id,
            "subagent_model": event.chat.model,
            "is_parallel_worker": False,
        }
    return fields | {
        "status": "completed",
        "description": agent.description,
        "summary": event.message,
        "duration_ms": 0,
        "message_count": event.chat.message_count,
        "tool_call_count": 0,
        "loop_count": event.continuations,
        "modified_files": [str(path) for path in event.changed_files],
        "agent_transcript_path": path_or_null(agent.transcript_path),
    }


def _tool_fields(native_event: str, call: ToolCall, result: ToolResult | None, folder: str) -> Json:
    path = argument(call, "file_path")
    if call.mcp and "MCP" in native_event:
        return _mcp_fields(call, call.mcp, result)
    if "Shell" in native_event:
        shell: Json = {"command": argument(call, "command"), "cwd": folder, "sandbox": call.sandboxed}
        return shell | (
            {"output": result.stdout + result.stderr, "duration": result.duration_ms} if result else {}
        )
    if native_event == "beforeReadFile":
        return {"file_path": path, "content": file_text(call) or "", "attachments": []}
    if native_event == "afterFileEdit":
        return {"file_path": path, "edits": [_edit(call, result)]}
    fields: Json = {
        "tool_name": tool_name(call),
        "tool_input": _tool_input(call, result, folder),
        "tool_use_id": call.id,
        "cwd": folder,
    }
    return fields | (_result_fields(call, result) if result else {})


def _mcp_fields(call: ToolCall, tool: McpTool, result: ToolResult | None) -> Json:
    fields: Json = {
        "tool_name": tool.tool,
        "tool_input": compact_json(call.input),
        "mcp_server_name": tool.server,
    }
    if result:
        return fields | {
            "result_json": compact_json(_tool_output(call, result)),
            "duration": result.duration_ms,
        }
    return fields | (
        {"url": tool.url, "mcp_server_url": tool.url} if tool.url else {"command": shlex.join(tool.command)}
    )


def _edit(call: ToolCall, result: ToolResult | None) -> Json:
    if call.name == EDIT:
        return {key: argument(call, key) for key in ("old_string", "new_string")}
    return {"old_string": (result and result.before) or "", "new_string": argument(call, "content")}


def _tool_input(call: ToolCall, result: ToolResult | None, folder: str) -> Json:
    if call.name == SHELL:
        return call.input | dict.fromkeys(FOLDER_KEYS, folder)
    if call.name == EDIT:
        content = result.content if result and not result.failed else _edited_text(call)
        return {"file_path": argument(call, "file_path"), "content": content}
    if call.name == GREP:
        return {"file_path": folder, "output_mode": "content"} | renamed(call.input, GREP_ARGUMENTS)
    return call.input


def _edited_text(call: ToolCall) -> str:
    """The whole file as an edit would leave it; just the new text, if the edit finds no place."""
    old, before = argument(call, "old_string"), file_text(call) or ""
    return edited(call, before) if old and old in before else argument(call, "new_string")


def _result_fields(call: ToolCall, result: ToolResult) -> Json:
    if not (result.failed or result.denied):
        return {"tool_output": compact_json(_tool_output(call, result)), "duration": result.duration_ms}
    return {
        "error_message": result.text,
        "failure_type": "permission_denied" if result.denied else "timeout" if result.timed_out else "error",
        "duration": result.duration_ms,
        "is_interrupt": result.interrupted,
    }


def _tool_output(call: ToolCall, result: ToolResult) -> Json:
    if call.name == SHELL:
        return {
            "output": result.stdout + result.stderr,
            "stdout": result.stdout,
            "exitCode": result.exit_code,
        }
    if call.name == READ:
        return {"file_path": argument(call, "file_path"), "content_length": len(result.content)}
    if call.name in (WRITE, EDIT):
        return {"file_path": argument(call, "file_path"), "success": True}
    if call.name == GREP:
        return {"pattern": argument(call, "pattern"), "success": True}
    return {"content": [{"type": "text", "text": result.text}], "isError": result.failed} | (result.raw or {})
