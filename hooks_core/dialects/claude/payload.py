"""Claude Code's payload, which Matcha's own extends."""

from hooks_core.domain import tools
from hooks_core.domain.events import STOP_EVENTS, Event, EventName, PermissionMode, ToolCall, ToolResult
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.places import Places
from hooks_core.support.text import Json, unified_diff

PERMISSION_MODES = {
    PermissionMode.ASK: "default",
    PermissionMode.ACCEPT_EDITS: "acceptEdits",
    PermissionMode.SANDBOXED: "acceptEdits",
    PermissionMode.PLAN: "plan",
    PermissionMode.READ_ONLY: "plan",
    PermissionMode.FULL_ACCESS: "bypassPermissions",
}
_HUNK = lazy_pattern(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


def claude_subjects(event: Event) -> tuple[str, ...] | None:
    """What a matcher is tried on; None where the event has nothing to match."""
    if event.tool:
        return tools.claude_names(event.tool)
    if event.powers.subject == "agent":
        return (event.agent.name,)
    if event.name is EventName.FILE_CHANGED:
        return (event.subject.rpartition("/")[2], event.subject)
    return (event.subject,) if event.powers.subject else None


def claude_payload(event: Event, places: Places) -> Json:
    chat = event.chat
    payload: Json = {
        "session_id": chat.session_id,
        "transcript_path": str(chat.transcript_path or ""),
        "cwd": str(places.launch),
        "permission_mode": PERMISSION_MODES[chat.permission_mode],
        "hook_event_name": event.name.value,
    }
    if chat.turn_id:
        payload["prompt_id"] = chat.turn_id
    if chat.model:
        payload["model"] = chat.model
    if chat.context_window:
        payload["context_window"] = {"context_window_size": chat.context_window}
    if event.agent.id:
        payload |= {"agent_id": event.agent.id, "agent_type": event.agent.name}
    elif event.agent.name != "main":  # the chat runs as a named agent
        payload["agent_type"] = event.agent.name
    if event.powers.subject_key:
        payload[event.powers.subject_key] = event.subject
    payload |= event.details
    return payload | (_tool_fields(event.tool, event.result) if event.tool else _event_fields(event))


def _tool_fields(call: ToolCall, result: ToolResult | None) -> Json:
    defaults = {key: value for key, value in tools.implied_input(call).items() if key not in call.input}
    fields: Json = {
        "tool_name": tools.claude_names(call)[0],
        "tool_input": call.input | defaults,
        "tool_use_id": call.id,
    }
    if result is None:
        return fields
    if result.failed:
        return fields | {
            "error": result.text,
            "is_interrupt": result.interrupted,
            "duration_ms": result.duration_ms,
        }
    return fields | {"tool_response": tool_response(call, result), "duration_ms": result.duration_ms}


def _event_fields(event: Event) -> Json:
    if event.name in STOP_EVENTS:
        fields: Json = {"stop_hook_active": event.continuations > 0, "last_assistant_message": event.message}
        if event.name is EventName.SUBAGENT_STOP:
            fields["agent_transcript_path"] = str(event.agent.transcript_path or "")
        return fields | {"background_tasks": [], "session_crons": []}
    if event.name is EventName.POST_TOOL_BATCH:
        calls = [_tool_fields(call, None) | {"tool_response": result.text} for call, result in event.batch]
        return {"tool_calls": calls}
    by_event: dict[EventName, Json] = {
        EventName.USER_PROMPT_SUBMIT: {"prompt": event.prompt},
        EventName.USER_PROMPT_EXPANSION: {"prompt": event.prompt},
        EventName.MESSAGE_DISPLAY: {"turn_id": event.chat.turn_id, "delta": event.message},
        EventName.POST_MODEL_REQUEST: {"text": event.message},
        EventName.NOTIFICATION: {"message": event.message, "title": "Matcha"},
        EventName.PRE_COMPACT: {"custom_instructions": event.prompt or None},
        EventName.POST_COMPACT: {"compact_summary": event.message},
        EventName.STOP_FAILURE: {"error_details": event.message},
        EventName.INTERRUPT: {"source": event.subject or "user", "reason": "stop"},
    }
    return by_event.get(event.name, {})


def tool_response(call: ToolCall, result: ToolResult) -> object:
    """The result in the shape that Claude Code's tool of that name gives."""
    if result.response is not None:
        return result.response
    path = call.input.get("file_path")
    match call.name:
        case tools.SHELL:
            streams = {"stdout": result.stdout.rstrip("\n"), "stderr": result.stderr.rstrip("\n")}
            if result.job:
                streams |= dict(zip(("backgroundTaskId", "backgroundOutputPath"), result.job, strict=True))
            return streams | {"interrupted": result.interrupted, "isImage": False, "noOutputExpected": False}
        case tools.READ:
            lines = {"numLines": len(result.content.splitlines()), "startLine": call.input.get("offset") or 1}
            file = {"filePath": path, "content": result.content, **lines, "totalLines": result.total_lines}
            return {"type": "text", "file": file}
        case tools.WRITE:
            kind = "create" if result.before is None else "update"
            return {"type": kind, "filePath": path, "content": result.content} | _change(result)
        case tools.EDIT:
            strings = {"oldString": call.input.get("old_string"), "newString": call.input.get("new_string")}
            return {
                "filePath": path,
                **strings,
                **_change(result),
                "replaceAll": bool(call.input.get("replace_all")),
            }
        case tools.GLOB:
            return _found(result) | {"truncated": False, "durationMs": result.duration_ms}
        case tools.GREP:
            return _found(result) | {
                "mode": call.input.get("output_mode") or "content",
                "content": result.text,
                "numLines": len(result.text.splitlines()),
            }
        case tools.SUBAGENT:
            content = [{"type": "text", "text": result.text}]
            return {"status": "completed", "content": content, "totalDurationMs": result.duration_ms}
    return (result.raw or {}).get("content", result.text)


def _found(result: ToolResult) -> Json:
    return {"filenames": list(result.files), "numFiles": len(result.files)}


def _change(result: ToolResult) -> Json:
    hunks: list[Json] = []
    diff = "" if result.before is None else unified_diff(result.before, result.content)
    for line in diff.split("\n") if diff else ():
        if header := _HUNK.match(line):
            numbers = (int(number or 1) for number in header.groups())
            hunks.append(
                dict(zip(("oldStart", "oldLines", "newStart", "newLines"), numbers, strict=True), lines=[])
            )
        else:
            hunks[-1]["lines"].append(line)
    return {"structuredPatch": hunks, "originalFile": result.before, "userModified": False}
