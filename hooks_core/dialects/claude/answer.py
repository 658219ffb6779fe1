"""How Claude Code reads what its hooks send back."""

from dataclasses import replace

from hooks_core.dialects.claude.payload import tool_response
from hooks_core.dialects.common.printed import output_text, paths_of
from hooks_core.dialects.common.reply import HookReply, bad_exit, blocking, cannot_block, with_note
from hooks_core.dialects.common.views import rewriting
from hooks_core.domain.events import AFTER_TOOL_EVENTS, STOP_EVENTS, Event, EventName, ToolCall, ToolResult
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Answer, Decision, Output
from hooks_core.support.places import Places
from hooks_core.support.text import one_line

BLOCKABLE = frozenset(
    {
        EventName.USER_PROMPT_SUBMIT,
        EventName.PRE_TOOL_USE,
        EventName.PERMISSION_REQUEST,
        EventName.PRE_COMPACT,
        EventName.USER_PROMPT_EXPANSION,
        EventName.PRE_SKILL_SHELL_COMMAND,
        EventName.POST_TOOL_BATCH,
        EventName.TASK_CREATED,
        EventName.TASK_COMPLETED,
        EventName.PRE_MODEL_SWITCH,
        EventName.CONFIG_CHANGE,
        *AFTER_TOOL_EVENTS,
        *STOP_EVENTS,
    }
)

_STDOUT_IS_CONTEXT = {
    EventName.SESSION_START,
    EventName.USER_PROMPT_SUBMIT,
    EventName.USER_PROMPT_EXPANSION,
    EventName.POST_MODEL_SWITCH,
}
_TAKE_CONTEXT = {
    EventName.SETUP,
    EventName.POST_TOOL_BATCH,
    EventName.PRE_TOOL_USE,
    EventName.SUBAGENT_START,
    *_STDOUT_IS_CONTEXT,
    *AFTER_TOOL_EVENTS,
    *STOP_EVENTS,
}
_ANSWER_KEYS = frozenset({"decision", "continue", "systemMessage", "hookSpecificOutput"})
_NOT_ALONE = "Claude Code reads no answer that has other text around it. Print that to stderr."
_DECISIONS = {"": Decision.PASS, "allow": Decision.ALLOW, "ask": Decision.ASK, "defer": Decision.ASK}


def read_answer(hook: Hook, event: Event, output: Output, places: Places) -> Answer:
    reply = HookReply(output.stdout)
    if hook.is_async:
        return _read_async(hook, reply, output)
    if hook.on_failure == "block" and output.exit_code not in (0, 2) and not reply.denies(event):
        return bad_exit(output)  # no JSON excuses a hook that must fail closed
    answer = _read_json(reply, event) if reply.is_json else _read_text(hook, reply, event, output)
    if reply.denies(event):
        answer = blocking(answer, reply.denial_reason() or output.stderr.strip())
    elif output.exit_code == 2 and event.name is not EventName.PERMISSION_REQUEST:
        answer = blocking(replace(answer, failure=""), output.stderr.strip())
    if reply.is_json and not answer.failure:
        answer = reply.noted(answer, hook.native_event)
    if event.name not in BLOCKABLE and (answer.decision is Decision.BLOCK or answer.halt):
        return cannot_block(answer, "Claude Code", hook.native_event)
    return answer


def _read_async(hook: Hook, reply: HookReply, output: Output) -> Answer:
    """It decides nothing, and even its message is for the model."""
    if output.exit_code == 2 and hook.action.get("asyncRewake"):
        parts = [str(hook.action.get("rewakeMessage") or ""), output.stderr.strip() or reply.whole]
        return Answer(
            reminder="\n".join(filter(None, parts)) or f"{hook.label} asks for attention.", wakes=True
        )
    if not reply.has_json:
        return bad_exit(output) if output.exit_code else Answer()
    reply.specific.accept("hookEventName")
    parts = [reply.specific.text("additionalContext"), reply.text("systemMessage")]
    return reply.noted(Answer(reminder="\n".join(filter(None, parts))), "an async hook")


def _read_text(hook: Hook, reply: HookReply, event: Event, output: Output) -> Answer:
    if output.exit_code:
        return bad_exit(output)
    if not reply.has_json and reply.whole.startswith("{") and reply.whole.endswith("}"):
        return Answer(failure=f"Its answer is not valid JSON: {one_line(reply.whole, 200)}")
    if event.name in _STDOUT_IS_CONTEXT:
        return Answer(reminder=reply.whole)
    if _ANSWER_KEYS.isdisjoint(reply.written) or reply.denies(event):
        return Answer()
    # To Claude Code this is a clean run, so it must not make a hook fail closed.
    return Answer(failure=_NOT_ALONE) if hook.on_failure == "continue" else Answer(message=_NOT_ALONE)


def _read_json(reply: HookReply, event: Event) -> Answer:
    """Valid JSON decides, whatever the exit code."""
    if reply.specific.written and reply.specific.get("hookEventName") != event.name.value:
        return Answer(
            failure=f'Claude Code needs "hookEventName": "{event.name.value}" in hookSpecificOutput.'
        )
    if (legacy := reply.text("decision")) not in ("", "approve", "block"):
        return Answer(
            failure=f'Claude Code takes "approve" or "block" as a decision, not {one_line(legacy)}.'
        )
    reply.accept("suppressOutput", "reason")
    halt, halt_reason = reply.get("continue") is False, reply.text("stopReason")
    context = reply.specific.text("additionalContext") if event.name in _TAKE_CONTEXT else ""
    answer = Answer(message=reply.text("systemMessage"), halt=halt, halt_reason=halt_reason if halt else "")
    if context and event.name in STOP_EVENTS and not reply.denies(event):
        return blocking(answer, context)
    answer = replace(answer, reminder=context)
    if event.name in (EventName.SESSION_START, EventName.FILE_CHANGED):
        return replace(answer, watch_paths=paths_of(reply.specific.get("watchPaths")))
    if event.name in (EventName.PRE_TOOL_USE, EventName.PRE_MODEL_SWITCH):
        return _read_permission(answer, reply, "allow" if legacy == "approve" else "")
    if event.name is EventName.PERMISSION_REQUEST:
        return _read_approval(answer, reply)
    if event.name is EventName.POST_TOOL_USE and event.tool and event.result:
        return _read_replacement(answer, reply, event.tool, event.result)
    return answer


def _read_permission(answer: Answer, reply: HookReply, legacy: str) -> Answer:
    word = reply.specific.text("permissionDecision") or legacy
    if word == "deny":
        return answer
    if word not in _DECISIONS:
        return Answer(failure=f"Claude Code does not take the permissionDecision {one_line(word)}.")
    answer = replace(
        answer, decision=_DECISIONS[word], reason=reply.specific.text("permissionDecisionReason")
    )
    if word == "defer":
        answer = with_note(answer, "Matcha cannot park a call, so defer asks.")
    return rewriting(answer, reply.specific.get("updatedInput"), dict)


def _read_approval(answer: Answer, reply: HookReply) -> Answer:
    decision = reply.specific.part("decision")
    if decision.get("behavior") == "allow":
        return rewriting(replace(answer, decision=Decision.ALLOW), decision.get("updatedInput"), dict)
    return replace(answer, halt=True) if decision.get("interrupt") is True else answer


def _read_replacement(answer: Answer, reply: HookReply, call: ToolCall, result: ToolResult) -> Answer:
    new = reply.specific.get("updatedToolOutput")
    if new is None and call.mcp:
        new = reply.specific.get("updatedMCPToolOutput")
    if new is None:
        return answer
    sent = tool_response(call, result)
    fits = (
        isinstance(new, str)
        or not isinstance(sent, dict)
        or (isinstance(new, dict) and new.keys() & sent.keys())
    )
    if not (call.mcp or fits):
        return replace(answer, failure="Claude Code needs updatedToolOutput in the shape of tool_response.")
    return replace(answer, updated_output=output_text(new))
