"""Codex as the agent that calls Matcha."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from hooks_core.dialects.claude.host import BLOCKS, REMINDS
from hooks_core.dialects.codex.patch_calls import patch_calls, rewritten_patch
from hooks_core.dialects.codex.payload import AGENT_ARGUMENTS
from hooks_core.dialects.common.printed import output_text
from hooks_core.dialects.common.views import BadRewriteError, file_text, inverted, renamed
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
from hooks_core.domain.events import AFTER_TOOL_EVENTS, Event, EventName, ToolCall, ToolResult
from hooks_core.domain.verdict import Decision
from hooks_core.support.documents import object_at
from hooks_core.support.text import Json

_BRIEF = ("Interrupt", "SessionEnd")
_BRIEF_SECONDS = 3
_PATCH_IN_SHELL = re.compile(r"\bapply_?patch\b.*?(\*\*\* Begin Patch\s.*)", re.DOTALL)
_ENTERED = re.compile(r"\s*cd\s+([\"']?)([^\"'\n&;]+?)\1\s*&&")


class CodexHost(HostDialect):
    events: ClassVar[Mapping[str, tuple[EventName, ...]]] = {
        name.value: (name,)
        for name in EventName
        if name in (*REMINDS, *BLOCKS, *_BRIEF, "PostCompact") and name != "PostToolUseFailure"
    }
    blocks_at = frozenset(map(EventName, BLOCKS))
    reminds_at = frozenset(map(EventName, REMINDS))
    limits = (
        "It reads files through the shell, so a hook for Read sees only what its rule finds in a command.",
        "It reports no exit code, so a command that fails fires PostToolUse.",
        "At a tool call, halt only blocks the call, and an allow does not skip its approval.",
        "A rewrite of a patch that deletes, moves, or changes several places in a file becomes a deny.",
        "It waits 3 seconds at most for SessionEnd and Interrupt.",
    )
    after_connecting = "Codex skips a new hook until you approve it: start Codex and review them with /hooks."

    def timeout(self, native_event: str) -> int:
        return _BRIEF_SECONDS if native_event in _BRIEF else LONG_SECONDS

    def calls(self, payload: Json) -> list[ToolCall]:
        name, given = text_at(payload, "tool_name"), object_at(payload, "tool_input")
        command, calls = text_at(given, "command"), [tools.call_named(name, given)]
        if name == "apply_patch":
            calls = patch_calls(command) or calls
        elif name == "spawn_agent":
            calls = [ToolCall(tools.SUBAGENT, renamed(given, inverted(AGENT_ARGUMENTS)))]
        elif name == "Bash" and (patch := _PATCH_IN_SHELL.search(command)):
            # Codex applies a patch that the model sends through the shell, too.
            folder = entered[2] if (entered := _ENTERED.match(command)) else "."
            calls += [_below(folder, call) for call in patch_calls(patch[1])]
        return [replace(call, id=text_at(payload, "tool_use_id")) for call in calls]

    def result(self, payload: Json, call: ToolCall) -> ToolResult:
        response = payload.get("tool_response", "")
        text = output_text(response)
        if call.name in (tools.WRITE, tools.EDIT):
            return ToolResult(
                text=text, content=file_text(call) or "", failed=bool(re.match("Exit code: [1-9]", text))
            )
        raw = response if isinstance(response, dict) else None
        return ToolResult(text=text, stdout=text, raw=raw, failed=bool(raw and raw.get("isError")))

    def rewritten(self, payload: Json, calls: Sequence[ToolCall]) -> Json:
        given = object_at(payload, "tool_input")
        if payload.get("hook_event_name") != EventName.PRE_TOOL_USE:
            raise BadRewriteError("Codex takes a rewrite only at PreToolUse")
        if calls[0].name in (tools.WRITE, tools.EDIT):
            return {"command": rewritten_patch(text_at(given, "command"), calls)}
        call = only_call(calls)
        if call.name == tools.SHELL:
            return {"command": call.input["command"]}
        return renamed(call.input, AGENT_ARGUMENTS) if call.name == tools.SUBAGENT else call.input

    def write(self, payload: Json, event: Event, reply: HostReply) -> Json:
        answer, specific = present(systemMessage=reply.message), present(additionalContext=reply.reminder)
        if event.name is EventName.PRE_TOOL_USE:
            if reply.blocked:
                specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.reason}
            elif reply.updated_input is not None:  # it takes one only with an allow, which grants nothing
                specific |= {"permissionDecision": "allow", "updatedInput": reply.updated_input}
        elif event.name is EventName.PERMISSION_REQUEST:
            if reply.decision is not Decision.PASS:
                specific["decision"] = present(
                    behavior="deny" if reply.blocked else "allow", message=reply.reason
                )
        elif event.name in AFTER_TOOL_EVENTS:
            # Here a block replaces the result, so Matcha's block, which goes beside it, is a reminder.
            specific = present(additionalContext=reply.reason_and_reminder)
            if reply.updated_output is not None:
                answer |= {"decision": "block", "reason": reply.updated_output.strip() or "(no output)"}
        elif reply.decision is Decision.HALT or (reply.blocked and event.name is EventName.PRE_COMPACT):
            answer |= {"continue": False, "stopReason": reply.reason}
        elif reply.blocked:
            answer |= {"decision": "block", "reason": reply.reason}
        return with_specific(text_at(payload, "hook_event_name"), answer, specific)


def _below(folder: str, call: ToolCall) -> ToolCall:
    path = call.input["file_path"]
    return (
        call if path.startswith("/") else replace(call, input=call.input | {"file_path": f"{folder}/{path}"})
    )


HOST = CodexHost()
