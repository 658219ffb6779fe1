"""How Cursor reads what its hooks send back."""

from dataclasses import replace
from functools import partial

from hooks_core.dialects.common.printed import output_text
from hooks_core.dialects.common.reply import HookReply, bad_exit, blocking
from hooks_core.dialects.common.settings import variables_in
from hooks_core.dialects.common.views import rewriting
from hooks_core.dialects.cursor.payload import restore_input
from hooks_core.domain.events import STOP_EVENTS, Event
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Answer, Decision, Output
from hooks_core.support.places import Places
from hooks_core.support.text import one_line

PERMISSION_EVENTS = (
    "preToolUse",
    "beforeShellExecution",
    "beforeMCPExecution",
    "beforeReadFile",
    "subagentStart",
)
GATES = ("beforeSubmitPrompt", *PERMISSION_EVENTS)
FOLLOW_UP_EVENTS = ("stop", "subagentStop")

_TAKE_CONTEXT = ("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure")
_FOR_USER = ("user_message", "userMessage")
_FOR_AGENT = ("agent_message", "agentMessage")


def read_answer(hook: Hook, event: Event, output: Output, places: Places) -> Answer:
    native, reply = hook.native_event, HookReply(output.stdout)
    if output.exit_code == 2 and native in GATES:
        said = _refusal(reply) if reply.has_json else ""
        return blocking(Answer(), said or ("" if reply.is_json else reply.whole) or output.stderr.strip())
    if output.exit_code != 0:
        return bad_exit(output)
    if reply.has_json:
        return reply.noted(_read_json(reply, native, event, places), native)
    if reply.whole and native in PERMISSION_EVENTS:
        return _bad_output(f"it printed {one_line(reply.whole, 200)}, which is no JSON object")
    if reply.whole.startswith("{"):
        return Answer(failure=f"Its answer is not valid JSON: {one_line(reply.whole, 200)}")
    return Answer(failure="It printed no JSON answer.") if hook.on_failure == "block" else Answer()


def _read_json(reply: HookReply, native: str, event: Event, places: Places) -> Answer:
    reply.specific.accept("hookEventName")
    answer = Answer()
    if native in _TAKE_CONTEXT:
        answer = Answer(reminder=reply.text("additional_context") or reply.specific.text("additionalContext"))
    if native in PERMISSION_EVENTS:
        return _read_permission(answer, reply, native, event, places)
    if native in FOLLOW_UP_EVENTS and event.name in STOP_EVENTS:
        follow_up = reply.text("followup_message") or (reply.denial_reason() if reply.denies(event) else None)
        return answer if follow_up is None else blocking(answer, follow_up)
    if native == "beforeSubmitPrompt" and (reply.get("continue") is False or reply.denies(event)):
        return blocking(answer, reply.text(*_FOR_USER) or reply.denial_reason())
    if native == "sessionStart":
        answer = replace(answer, env=variables_in(reply.get("env")))
    if native == "postToolUse" and event.tool and event.tool.mcp:
        new = reply.get("updated_mcp_tool_output")
        answer = replace(answer, updated_output=None if new is None else output_text(new))
    return replace(answer, message=reply.text(*_FOR_USER))


def _read_permission(answer: Answer, reply: HookReply, native: str, event: Event, places: Places) -> Answer:
    permission = reply.text("permission") or reply.specific.text("permissionDecision")
    for_user, for_agent = reply.text(*_FOR_USER), reply.text(*_FOR_AGENT)
    if reply.denies(event) or permission == "deny" or (permission == "ask" and native == "subagentStart"):
        reason = _refusal(reply)
        return blocking(replace(answer, message="" if for_user == reason else for_user), reason)
    if permission not in ("", "allow", "ask") or (permission == "ask" and native == "beforeReadFile"):
        return _bad_output(f"{native} does not take the permission {one_line(permission)}")
    if permission == "ask" and native != "preToolUse":
        return replace(answer, decision=Decision.ASK, reason=for_user or for_agent)
    if permission == "ask":
        answer = replace(
            answer, message=f"It asked, but Cursor does not enforce an ask at preToolUse. {for_user}".strip()
        )
    if native != "preToolUse" or not event.tool:
        return answer
    rewrite = reply.get("updated_input") or reply.specific.get("updatedInput") or None
    return rewriting(answer, rewrite, partial(restore_input, event.tool, places))


def _refusal(reply: HookReply) -> str:
    return reply.text(*_FOR_AGENT, *_FOR_USER) or reply.denial_reason()


def _bad_output(fault: str) -> Answer:
    return blocking(Answer(), f"Cursor takes a guard's invalid answer as a refusal: {fault}.")
