"""Gemini CLI as the agent that calls Matcha."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects.common.printed import output_text
from hooks_core.dialects.common.views import BadRewriteError, file_text, inverted, renamed
from hooks_core.dialects.gemini.files import DIALECT
from hooks_core.dialects.gemini.payload import ARGUMENTS, NAMES, tool_input
from hooks_core.dialects.host import (
    LONG_SECONDS,
    HostDialect,
    HostReply,
    folder_at,
    only_call,
    present,
    text_at,
    with_specific,
)
from hooks_core.domain import tools
from hooks_core.domain.events import AFTER_TOOL_EVENTS, Event, EventName, ToolCall, ToolResult
from hooks_core.domain.verdict import Decision
from hooks_core.support.documents import object_at
from hooks_core.support.text import Json

_OURS = {theirs: ours for ours, names in NAMES.items() for theirs in names}
_SUBJECTS = {"ToolPermission": "permission_prompt", "exit": "other"}
_URL = re.compile(r"https?://[^\s\"'<>]*[^\s\"'<>.,;)]", re.IGNORECASE)
_EXIT_CODE = re.compile(
    r"^Exit Code: (\d{1,3})(?=(\n(Signal|Background PIDs|Process Group).*)*\s*\Z)", re.MULTILINE
)
_WRAPPING = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z")


class GeminiHost(HostDialect):
    events = DIALECT.events_named(
        "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent PreCompress Notification SessionEnd"
    )
    blocks_at = AFTER_TOOL_EVENTS | {EventName.USER_PROMPT_SUBMIT, EventName.PRE_TOOL_USE, EventName.STOP}
    reminds_at = AFTER_TOOL_EVENTS | {EventName.SESSION_START, EventName.USER_PROMPT_SUBMIT}
    limits = (
        "An allow does not skip its approval.",
        "It runs no hooks in a folder that it does not trust.",
    )

    def timeout(self, native_event: str) -> int:
        return LONG_SECONDS * 1000

    def event(self, name: EventName, payload: Json) -> Event:
        event, given = super().event(name, payload), object_at(payload, "tool_input")
        chat = event.chat
        if payload.get("tool_name") == "run_shell_command" and (inside := folder_at(given, "dir_path")):
            chat = replace(chat, folder=(chat.folder or Path()) / inside)
        return replace(event, chat=chat, subject=_SUBJECTS.get(event.subject, event.subject))

    def calls(self, payload: Json) -> list[ToolCall]:
        name, given = text_at(payload, "tool_name"), object_at(payload, "tool_input")
        if server := text_at(mcp := object_at(payload, "mcp_context"), "server_name"):
            return [tools.call_named(f"mcp__{server}__{text_at(mcp, 'tool_name')}", given)]
        if name == "web_fetch" and (urls := _URL.findall(text_at(given, "url", "prompt"))):
            return [ToolCall(name, given | {"url": url}) for url in dict.fromkeys(urls)]
        if name == "read_many_files" and isinstance(paths := given.get("include"), list) and paths:
            return [ToolCall(tools.READ, {"file_path": str(path)}) for path in paths]
        name = _OURS.get(name, name)
        given = renamed(given, inverted(ARGUMENTS.get(name, {})))
        if name == tools.READ:
            first, last = given.pop("start_line", None), given.pop("end_line", None)
            given |= {"offset": first} if isinstance(first, int) else {}
            given |= {"limit": last - given.get("offset", 1) + 1} if isinstance(last, int) else {}
        return [ToolCall(name, given)]

    def result(self, payload: Json, call: ToolCall) -> ToolResult:
        response = object_at(payload, "tool_response")
        text = _WRAPPING.sub("", output_text(response.get("llmContent", "")))
        result = ToolResult(text=text, content=text, failed=bool(response.get("error")))
        if call.name == tools.SHELL and not result.failed:
            code = int(found[1]) if (found := _EXIT_CODE.search(text)) else 0
            return replace(
                result, stdout=text_at(response, "returnDisplay") or text, exit_code=code, failed=code > 0
            )
        if call.name in (tools.WRITE, tools.EDIT):
            before = text_at(object_at(response, "returnDisplay"), "originalContent")
            return replace(result, before=before or None, content=file_text(call) or "")
        return result

    def rewritten(self, payload: Json, calls: Sequence[ToolCall]) -> Json:
        given, call = object_at(payload, "tool_input"), only_call(calls)
        if payload.get("tool_name") in ("read_many_files", "web_fetch"):
            raise BadRewriteError(f"{payload['tool_name']} cannot be rewritten")
        return given | tool_input(
            replace(call, input=present(instruction=given.get("instruction")) | call.input)
        )

    def write(self, payload: Json, event: Event, reply: HostReply) -> Json:
        answer = present(systemMessage=reply.message)
        specific = present(additionalContext=reply.reminder, tool_input=reply.updated_input)
        if reply.decision is Decision.HALT:
            answer |= {"continue": False, "stopReason": reply.reason}
        if event.name in AFTER_TOOL_EVENTS:
            # Here a deny replaces the result, so Matcha's block, which goes beside it, is a reminder.
            specific = present(additionalContext=reply.reason_and_reminder)
            if reply.updated_output is not None:
                answer |= {"decision": "deny", "reason": reply.updated_output.strip() or "(no output)"}
        elif reply.decision is Decision.BLOCK or (reply.blocked and event.name is not EventName.STOP):
            answer |= {"decision": "deny", "reason": reply.reason}
        return with_specific(text_at(payload, "hook_event_name"), answer, specific)


HOST = GeminiHost()
