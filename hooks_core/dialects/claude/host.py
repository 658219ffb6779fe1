"""Claude Code as the agent that calls Matcha."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.claude.payload import tool_response
from hooks_core.dialects.common.printed import output_text
from hooks_core.dialects.common.views import BadRewriteError, argument, edited
from hooks_core.dialects.host import (
    LONG_SECONDS,
    HostDialect,
    HostReply,
    only_call,
    present,
    text_at,
    with_specific,
)
from hooks_core.domain import tools
from hooks_core.domain.events import Event, EventName, ToolCall, ToolResult
from hooks_core.domain.verdict import Decision
from hooks_core.support.documents import object_at
from hooks_core.support.text import Json

REMINDS = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure SubagentStart".split()
BLOCKS = """UserPromptSubmit PreToolUse PermissionRequest PostToolUse PostToolUseFailure Stop SubagentStop
    PreCompact""".split()
_OBSERVED = "PostCompact Notification StopFailure SessionEnd".split()
_WORDS = {Decision.ALLOW: "allow", Decision.ASK: "ask", Decision.BLOCK: "deny", Decision.HALT: "deny"}
_SESSION_END_SECONDS = 60


class ClaudeHost(HostDialect):
    events: ClassVar[Mapping[str, tuple[EventName, ...]]] = {
        name.value: (name,) for name in EventName if name in (*REMINDS, *BLOCKS, *_OBSERVED)
    }
    blocks_at = frozenset(map(EventName, BLOCKS))
    reminds_at = frozenset(map(EventName, REMINDS))
    asks_at = frozenset({EventName.PRE_TOOL_USE})
    limits = ("The output of a call that failed cannot be replaced.",)

    def timeout(self, native_event: str) -> int:
        return _SESSION_END_SECONDS if native_event == "SessionEnd" else LONG_SECONDS

    def project(self, payload: Json) -> Path:
        # Its `cwd` follows `cd`, and leaving the project must not leave the project's guards behind.
        return Path(os.environ.get("CLAUDE_PROJECT_DIR") or super().project(payload))

    def read(self, payload: Json) -> list[Event]:
        # Cursor also runs the hooks in Claude Code's files, and has a connection of its own.
        return [] if "cursor_version" in payload else super().read(payload)

    def calls(self, payload: Json) -> list[ToolCall]:
        name, given = text_at(payload, "tool_name"), object_at(payload, "tool_input")
        id = text_at(payload, "tool_use_id")
        if name == "NotebookEdit":
            edit = {"old_string": "", "new_string": text_at(given, "new_source")}
            return [ToolCall(tools.EDIT, {"file_path": text_at(given, "notebook_path"), **edit}, id)]
        if name == "MultiEdit" and isinstance(edits := given.get("edits"), list) and edits:
            file = {"file_path": text_at(given, "file_path")}
            return [ToolCall(tools.EDIT, dict(edit) | file, id) for edit in edits]
        return [tools.call_named(name, given, id)]

    def result(self, payload: Json, call: ToolCall) -> ToolResult:
        took = payload.get("duration_ms")
        result = ToolResult(text=text_at(payload, "error"), duration_ms=took if isinstance(took, int) else 0)
        if payload.get("hook_event_name") == EventName.POST_TOOL_USE_FAILURE:
            code = re.match(r"Exit code (\d{1,3})\n?", result.text)
            return replace(
                result,
                failed=True,
                exit_code=int(code[1]) if code else None,
                stderr=result.text[code.end() :] if code else "",
                interrupted=payload.get("is_interrupt") is True,
            )
        return _success(call, payload.get("tool_response", ""), result)

    def rewritten(self, payload: Json, calls: Sequence[ToolCall]) -> Json:
        if payload.get("tool_name") in ("NotebookEdit", "MultiEdit"):
            raise BadRewriteError(f"{payload['tool_name']} cannot be rewritten")
        return only_call(calls).input

    def can_replace_output(self, event: Event) -> bool:
        return event.name is EventName.POST_TOOL_USE

    def write(self, payload: Json, event: Event, reply: HostReply) -> Json:
        answer, specific = present(systemMessage=reply.message), present(additionalContext=reply.reminder)
        if reply.decision is Decision.HALT:
            answer |= {"continue": False, "stopReason": reply.reason}
        word = _WORDS.get(reply.decision)
        if event.name is EventName.PRE_TOOL_USE:
            specific |= present(
                permissionDecision=word,
                permissionDecisionReason=reply.reason,
                updatedInput=reply.updated_input,
            )
        elif event.name is EventName.PERMISSION_REQUEST and word:
            decision = present(behavior=word, message=reply.reason, updatedInput=reply.updated_input)
            specific["decision"] = decision
        elif reply.blocked and event.name is EventName.POST_TOOL_USE_FAILURE:
            specific["additionalContext"] = reply.reason_and_reminder
        elif reply.decision is Decision.BLOCK:
            answer |= {"decision": "block", "reason": reply.reason}
        if event.tool and reply.updated_output is not None:
            specific |= _replaced(event.tool, object_at(payload, "tool_response"), reply.updated_output)
        return with_specific(event.name.value, answer, specific)


def _success(call: ToolCall, response: object, result: ToolResult) -> ToolResult:
    fields = object_at(response)
    match call.name:
        case tools.SHELL:
            stdout, stderr = text_at(fields, "stdout"), text_at(fields, "stderr")
            text = "\n".join(filter(None, (stdout, stderr)))
            return replace(result, text=text, stdout=stdout, stderr=stderr, exit_code=0)
        case tools.READ:
            file = object_at(fields, "file")
            text, total = text_at(file, "content"), file.get("totalLines")
            return replace(
                result, text=text, content=text, total_lines=total if isinstance(total, int) else 0
            )
        case tools.WRITE | tools.EDIT:
            before = fields["originalFile"] if isinstance(fields.get("originalFile"), str) else None
            content = argument(call, "content") if call.name == tools.WRITE else edited(call, before or "")
            return replace(result, before=before, content=content)
        case tools.GLOB | tools.GREP:
            files = tuple(map(str, fields.get("filenames") or ()))
            return replace(result, text=text_at(fields, "content") or "\n".join(files), files=files)
    return replace(result, text=output_text(response), raw={"content": response})


def _replaced(call: ToolCall, response: Json, text: str) -> Json:
    """Claude Code ignores a replacement that lacks the shape of the tool's own response."""
    if call.mcp:
        return {"updatedMCPToolOutput": [{"type": "text", "text": text}]}
    result = ToolResult(text=text, stdout=text, content=text, total_lines=len(text.splitlines()))
    if call.name == tools.GLOB:
        result = replace(result, files=tuple(text.splitlines()))
    shaped = tool_response(call, result)
    return {"updatedToolOutput": response | (shaped if isinstance(shaped, dict) else {"result": text})}


HOST = ClaudeHost()
