"""How Gemini CLI reads what its hooks send back."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial

from hooks_core.dialects.common.reply import WITHHELD, HookReply, bad_exit, blocking, cannot_block
from hooks_core.dialects.common.views import rewriting
from hooks_core.dialects.gemini.payload import restore_input
from hooks_core.domain.events import Event
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Answer, Decision, Output
from hooks_core.support.places import Places

_BLOCKABLE = ("BeforeAgent", "BeforeModel", "BeforeTool", "AfterTool", "AfterAgent")
_TAKE_CONTEXT = ("SessionStart", "BeforeAgent", "AfterTool")


def read_answer(hook: Hook, event: Event, output: Output, places: Places) -> Answer:
    native_event = hook.native_event
    reply = HookReply(_unquoted(output.stdout.strip() or output.stderr))
    if reply.is_json or reply.denies(event):
        answer = reply.noted(_read_json(reply, native_event, event), native_event)
    else:
        answer = _read_text(reply.whole, output)
    if answer.decision is not Decision.BLOCK and not answer.halt:
        return answer
    if native_event not in _BLOCKABLE:
        return cannot_block(answer, "Gemini CLI", native_event)
    hides = native_event == "AfterTool" and answer.decision is Decision.BLOCK
    return replace(answer, updated_output=WITHHELD) if hides else answer


def _unquoted(text: str) -> str:
    """Gemini CLI also takes an answer that was encoded twice, as a JSON string."""
    if text.lstrip().startswith('"{'):
        with suppress(ValueError):
            return str(json.loads(text))
    return text


def _read_text(text: str, output: Output) -> Answer:
    if output.exit_code == 0:
        return Answer(message=text)
    if output.exit_code == 2 or (text and output.exit_code != 1):
        return blocking(Answer(), text)
    return bad_exit(output)


def _read_json(reply: HookReply, native_event: str, event: Event) -> Answer:
    """JSON decides, whatever the exit code."""
    reply.specific.accept("hookEventName")
    message, halt = reply.text("systemMessage"), reply.get("continue") is False
    answer = Answer(
        message="" if reply.get("suppressOutput") is True else message,
        reminder=reply.specific.text("additionalContext") if native_event in _TAKE_CONTEXT else "",
        halt=halt,
        halt_reason=reply.text("stopReason", "reason") if halt else "",
    )
    if reply.denies(event):
        return blocking(answer, reply.denial_reason() or message)
    if reply.written.get("decision") in ("allow", "approve"):
        reply.accept("decision", "reason")
    if reply.specific.get("llm_request") or reply.specific.get("llm_response"):
        return replace(answer, failure="Matcha lets no hook rewrite a request to the model, or its reply.")
    if native_event != "BeforeTool" or not event.tool:
        return answer
    if reply.written.get("decision") == "ask":
        reply.accept("decision")
        answer = replace(answer, decision=Decision.ASK, reason=reply.text("reason") or message)
    return rewriting(answer, reply.specific.get("tool_input"), partial(restore_input, event.tool))
