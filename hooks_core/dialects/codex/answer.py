"""How Codex reads what its hooks send back."""

from dataclasses import replace
from functools import partial

from hooks_core.dialects.codex.payload import restore_input
from hooks_core.dialects.common.reply import (
    BEFORE_A_CALL,
    WITHHELD,
    HookReply,
    bad_exit,
    blocking,
    cannot_block,
    with_note,
)
from hooks_core.dialects.common.views import rewriting
from hooks_core.domain.events import AFTER_TOOL_EVENTS, STOP_EVENTS, Event, EventName, ToolCall
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Answer, Decision, Output
from hooks_core.support.places import Places
from hooks_core.support.text import one_line

BLOCKABLE = {EventName.USER_PROMPT_SUBMIT, *BEFORE_A_CALL, *AFTER_TOOL_EVENTS, *STOP_EVENTS}
_STDOUT_IS_CONTEXT = {EventName.SESSION_START, EventName.SUBAGENT_START, EventName.USER_PROMPT_SUBMIT}
_TAKE_CONTEXT = {EventName.PRE_TOOL_USE, *_STDOUT_IS_CONTEXT, *AFTER_TOOL_EVENTS}
_JSON_ONLY = {EventName.INTERRUPT, *STOP_EVENTS}
_HALTABLE = {EventName.USER_PROMPT_SUBMIT, EventName.POST_COMPACT, *STOP_EVENTS}
# These values say nothing, so Codex lets them by.
_IDLE = {"continue": True, "suppressOutput": False, "reason": ""}


def read_answer(hook: Hook, event: Event, output: Output, places: Places) -> Answer:
    native_event = hook.native_event
    if output.exit_code not in (0, 2):
        return bad_exit(output)
    reply = HookReply(output.stdout)
    if output.exit_code == 2:
        return _denied(Answer(), output.stderr.strip() or reply.denial_reason(), native_event, event)
    reason = reply.denial_reason() if reply.denies(event) else None
    answer = _read_json(reply, native_event, event) if reply.is_json else Answer()
    if reason is not None:
        return _denied(answer, reason, native_event, event)
    return answer if reply.is_json else _read_text(reply.whole, event)


def _denied(answer: Answer, reason: str, native_event: str, event: Event) -> Answer:
    answer = blocking(answer, reason)
    if event.name not in BLOCKABLE:
        return cannot_block(answer, "Codex", native_event)
    return replace(answer, updated_output=WITHHELD) if event.name in AFTER_TOOL_EVENTS else answer


def _read_text(text: str, event: Event) -> Answer:
    if text.startswith("{") or (text and event.name in _JSON_ONLY):
        return Answer(failure=f"Codex needs one JSON object here, but it printed: {one_line(text, 200)}")
    return Answer(reminder=text if event.name in _STDOUT_IS_CONTEXT else "")


def _read_json(reply: HookReply, native_event: str, event: Event) -> Answer:
    """Codex is strict: a reply with anything that it does not take is a failed run."""
    answer = Answer(message=reply.text("systemMessage"))
    if reply.specific.written and reply.specific.get("hookEventName") != native_event:
        return Answer(failure=f'Codex needs "hookEventName": "{native_event}" in hookSpecificOutput.')
    if event.name in _TAKE_CONTEXT:
        answer = replace(answer, reminder=reply.specific.text("additionalContext"))
    if event.name is EventName.PRE_TOOL_USE and event.tool:
        answer = _read_rewrite(answer, reply, event.tool)
    elif event.name is EventName.PERMISSION_REQUEST:
        answer = _read_approval(answer, reply)
    else:
        answer = _read_continue(answer, reply, native_event, event)
    reply.accept(*(key for key, idle in _IDLE.items() if reply.written.get(key) == idle))
    if strays := reply.unread():
        return Answer(failure=f"Codex does not take {one_line(', '.join(strays), 200)} at {native_event}.")
    return answer


def _read_rewrite(answer: Answer, reply: HookReply, call: ToolCall) -> Answer:
    decision = reply.specific.text("permissionDecision")
    reply.specific.accept("permissionDecisionReason")
    if decision not in ("", "allow", "deny"):
        return Answer(failure=f"Codex does not take the permissionDecision {one_line(decision)}.")
    if decision != "allow":
        return answer
    if (rewrite := reply.specific.get("updatedInput")) is None:
        return with_note(answer, "In Codex an allow only goes with updatedInput, and grants nothing.")
    return rewriting(answer, rewrite, partial(restore_input, call))


def _read_approval(answer: Answer, reply: HookReply) -> Answer:
    decision = reply.specific.part("decision")
    decision.accept("message")
    return replace(answer, decision=Decision.ALLOW) if decision.get("behavior") == "allow" else answer


def _read_continue(answer: Answer, reply: HookReply, native_event: str, event: Event) -> Answer:
    reply.accept("suppressOutput")
    reason = reply.text("stopReason", "reason")
    if reply.get("continue") is not False:
        return answer
    if event.name in _HALTABLE:
        return replace(answer, halt=True, halt_reason=reason)
    if event.name is EventName.PRE_COMPACT:
        return blocking(answer, reason)
    return _denied(answer, reason, native_event, event)
