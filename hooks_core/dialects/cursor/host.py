"""Cursor as the agent that calls Matcha."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects.common.printed import output_text
from hooks_core.dialects.common.views import BadRewriteError, file_text, inverted, renamed
from hooks_core.dialects.cursor.files import DIALECT
from hooks_core.dialects.cursor.payload import FOLDER_KEYS, GREP_ARGUMENTS, STATUSES
from hooks_core.dialects.host import (
    LONG_SECONDS,
    HostDialect,
    HostReply,
    folder_at,
    only_call,
    present,
    text_at,
)
from hooks_core.domain import tools
from hooks_core.domain.events import AFTER_TOOL_EVENTS, STOP_EVENTS, Event, EventName, ToolCall, ToolResult
from hooks_core.domain.verdict import Decision
from hooks_core.support.documents import object_at
from hooks_core.support.text import Json

_OURS = {"Shell": "Bash", "Fetch": "WebFetch", "Delete": "Write"}
_ENDINGS = {status: name for name, status in STATUSES.items()}
_GATES = frozenset({EventName.PRE_TOOL_USE, EventName.SUBAGENT_START})
_MCP = "MCP:"


class CursorHost(HostDialect):
    # Only the events that are about MCP name the server, so those calls are taken there and nowhere else.
    events = DIALECT.events_named(
        "sessionStart beforeSubmitPrompt preToolUse beforeMCPExecution postToolUse postToolUseFailure "
        "afterMCPExecution stop subagentStart subagentStop preCompact sessionEnd"
    )
    blocks_at = _GATES | STOP_EVENTS | AFTER_TOOL_EVENTS | {EventName.USER_PROMPT_SUBMIT}
    reminds_at = AFTER_TOOL_EVENTS | {EventName.SESSION_START, EventName.USER_PROMPT_SUBMIT}
    limits = (
        "An edit arrives as a Write of the whole file, and a deletion as a Write of nothing.",
        "Halt only blocks, an allow does not skip its approval, and output cannot be replaced.",
        "After an MCP call hooks only observe, and a rewrite of one becomes a deny.",
    )
    empty_file = '{\n  "version": 1\n}\n'

    def entry(self, native_event: str, command: str) -> Json:
        # Matcha counts the continuations, so Cursor's own limit is lifted.
        unlimited = {"loop_limit": None} if self.events[native_event][0] in STOP_EVENTS else {}
        return {"command": command, "timeout": LONG_SECONDS, **unlimited}

    def project(self, payload: Json) -> Path:
        match payload.get("workspace_roots"):
            case [str(first), *_]:
                return Path(first)
        return super().project(payload)

    def read(self, payload: Json) -> list[Event]:
        is_elsewhere = (
            text_at(payload, "tool_name").startswith(_MCP) and "Failure" not in payload["hook_event_name"]
        )
        never_ran = payload.get("failure_type") == "permission_denied"
        return [] if is_elsewhere or never_ran else super().read(payload)

    def event(self, name: EventName, payload: Json) -> Event:
        if name is EventName.STOP:
            name = _ENDINGS.get(text_at(payload, "status"), name)
        event = super().event(name, payload)
        folder = folder_at(object_at(payload, "tool_input"), *FOLDER_KEYS) or event.chat.folder
        subjects = {EventName.SESSION_START: "startup", EventName.SESSION_END: "other"}
        agent = replace(event.agent, name=event.agent.name.replace("generalPurpose", "general-purpose"))
        return replace(
            event,
            subject="unknown" if name is EventName.STOP_FAILURE else subjects.get(name, event.subject),
            message=text_at(payload, "summary"),
            continuations=int(bool(payload.get("loop_count"))),
            chat=replace(event.chat, folder=folder),
            agent=replace(agent, id=agent.id or agent.name) if event.powers.subject == "agent" else agent,
        )

    def calls(self, payload: Json) -> list[ToolCall]:
        name, id = text_at(payload, "tool_name"), text_at(payload, "tool_use_id")
        given = _decoded(payload.get("tool_input"))
        if "MCP" in payload["hook_event_name"] or name.startswith(_MCP):
            server = text_at(payload, "mcp_server_name") or "unknown"
            return [tools.call_named(f"mcp__{server}__{name.removeprefix(_MCP)}", given, id)]
        if name == "Shell":
            given = {key: value for key, value in given.items() if key not in FOLDER_KEYS}
        elif name == "Grep":
            given = renamed(given, inverted(GREP_ARGUMENTS))
        elif name == "Delete":
            given = given | {"content": ""}
        return [tools.call_named(_OURS.get(name, name), given, id)]

    def result(self, payload: Json, call: ToolCall) -> ToolResult:
        took = payload.get("duration")
        result = ToolResult(text="", duration_ms=int(took) if isinstance(took, int | float) else 0)
        if payload["hook_event_name"] == "postToolUseFailure":
            interrupted = payload.get("is_interrupt") is True
            return replace(
                result, text=text_at(payload, "error_message"), failed=True, interrupted=interrupted
            )
        output = _decoded(raw := payload.get("tool_output", payload.get("result_json", "")))
        if call.name == tools.SHELL:
            text, code = text_at(output, "output", "stdout"), output.get("exitCode")
            code = code if isinstance(code, int) else 0
            return replace(result, text=text, stdout=text, exit_code=code, failed=code != 0)
        content = (file_text(call) or "") if call.name in (tools.READ, tools.WRITE) else ""
        text = content if call.name == tools.READ else output_text(output or raw)
        return replace(result, text=text, content=content, raw=output, failed=bool(output.get("isError")))

    def rewritten(self, payload: Json, calls: Sequence[ToolCall]) -> Json:
        call = only_call(calls)
        if call.mcp or payload.get("tool_name") == "Delete":
            raise BadRewriteError("Cursor takes no rewrite of this call")
        return renamed(call.input, GREP_ARGUMENTS) if call.name == tools.GREP else call.input

    def can_replace_output(self, event: Event) -> bool:
        return False

    def no_objection(self, payload: Json) -> Json:
        answers: dict[str, Json] = {
            "preToolUse": {"permission": "allow"},
            "beforeSubmitPrompt": {"continue": True},
        }
        return answers.get(text_at(payload, "hook_event_name"), {})

    def write(self, payload: Json, event: Event, reply: HostReply) -> Json:
        told = f"{reply.reason}\n{reply.message}".strip()
        if event.name in _GATES:
            if reply.blocked:
                return {"permission": "deny", "user_message": told, "agent_message": reply.reason}
            # To Cursor this means no objection. It would take an empty object for a broken hook, and block.
            return present(permission="allow", user_message=reply.message, updated_input=reply.updated_input)
        if event.name is EventName.USER_PROMPT_SUBMIT:
            return {"continue": not reply.blocked} | present(
                user_message=told, additional_context=reply.reminder
            )
        if event.name in STOP_EVENTS:
            return {"followup_message": reply.reason} if reply.decision is Decision.BLOCK else {}
        return present(additional_context=reply.reason_and_reminder)


def _decoded(value: object) -> Json:
    """Some events carry an object as JSON text."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    return object_at(value)


HOST = CursorHost()
