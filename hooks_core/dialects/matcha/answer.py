"""How Matcha reads what the hooks in its own files send back."""

import re
from dataclasses import replace

from hooks_core.dialects.common.printed import (
    exit_failure,
    field_text,
    last_json_object,
    output_text,
    paths_of,
)
from hooks_core.domain.events import AFTER_TOOL_EVENTS, STOP_EVENTS, Event, EventName
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Answer, Decision, Output
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.places import Places
from hooks_core.support.text import Json, one_line, tail

STDOUT_TAIL = 6_000
_DECIDING = "(?:decision|permissionDecision|hookSpecificOutput)"
_BROKEN_ANSWER = lazy_pattern(
    rf'^[ \t]*\{{(?s:.{{0,2000}}?)\b{_DECIDING}\b|\{{"{_DECIDING}":.*\}}\s*\Z', re.MULTILINE
)
_KEYS = frozenset(
    "decision reason permissionDecision permissionDecisionReason updatedInput updatedToolOutput "
    "updatedMCPToolOutput additionalContext systemMessage continue stopReason hookSpecificOutput "
    "hookEventName suppressOutput watchPaths".split()
)
_DENY = ("deny", "block")
_NO_OBJECTION = ("", "allow", "approve")


def read_answer(hook: Hook, event: Event, output: Output, places: Places) -> Answer:
    reply, plain = last_json_object(output.stdout)
    # A command's JSON may be a tool's stray output, but what a function returns is meant as its answer.
    if hook.type == "python" and reply and _KEYS.isdisjoint(reply.keys() - {"reason"}):
        keys = one_line(", ".join(reply), 200)
        return Answer(failure=f'Its answer ({keys}) does nothing. To block, return {{"decision": "block"}}.')
    answer = Answer() if reply is None else _read_json(reply, event)
    denies = answer.decision is Decision.BLOCK
    if output.exit_code == 2 and (denies or event.name is not EventName.SESSION_START):
        reason = answer.reason or output.stderr.strip()
        if event.name in STOP_EVENTS or event.name in AFTER_TOOL_EVENTS:
            reason = "\n".join(
                filter(None, (tail(reason, STDOUT_TAIL // 2), tail(plain.strip(), STDOUT_TAIL)))
            )
        return replace(answer, decision=Decision.BLOCK, reason=reason, failure="", updated_input=None)
    if denies:
        return replace(answer, reason=answer.reason or output.stderr.strip(), failure="")
    if output.exit_code != 0:
        return Answer(failure=exit_failure(output))
    is_prose = event.powers.stdout_reminds and not plain.lstrip().startswith("{")
    if reply is None and not is_prose and _looks_like_answer(plain):
        return Answer(failure=f"Its answer is not valid JSON: {one_line(plain, 200)}")
    if event.powers.stdout_reminds and (reply is None or (reply and _KEYS.isdisjoint(reply))):
        return Answer(reminder=output.stdout.strip())
    return answer


def _looks_like_answer(text: str) -> bool:
    """Whether text that did not parse was meant as an answer."""
    return bool(_BROKEN_ANSWER.search(text[:20_000]) or _BROKEN_ANSWER.search(text[-20_000:]))


def _read_json(reply: Json, event: Event) -> Answer:
    """A JSON answer, whose keys may be at the top level or in `hookSpecificOutput`."""
    specific = reply.get("hookSpecificOutput")
    layers = [reply, specific] if isinstance(specific, dict) else [reply]
    fields = {key: value for layer in layers for key, value in layer.items() if value is not None}
    decisions = [layer.get("decision") for layer in layers]
    # At PermissionRequest, Claude Code nests the decision: {"behavior": "allow"}.
    nested = next((decision for decision in decisions if isinstance(decision, dict)), {})
    explicit = [_word(layer.get("permissionDecision")) for layer in layers] + [_word(nested.get("behavior"))]
    words = [_word(decision) for decision in decisions if not isinstance(decision, dict)] + explicit
    rewrite = fields.get("updatedInput", nested.get("updatedInput"))
    replacement = fields.get("updatedToolOutput", fields.get("updatedMCPToolOutput"))
    unknown = [key for key in fields if key not in _KEYS]
    answer = Answer(
        decision=_decision(words, explicit),
        reason=field_text(
            fields.get("permissionDecisionReason") or fields.get("reason") or nested.get("message")
        ),
        halt=fields.get("continue") is False or nested.get("interrupt") is True,
        halt_reason=field_text(fields.get("stopReason")),
        reminder=field_text(fields.get("additionalContext")),
        message=field_text(fields.get("systemMessage")),
        updated_input=rewrite if isinstance(rewrite, dict) else None,
        updated_output=None if replacement is None else output_text(replacement),
        watch_paths=paths_of(fields.get("watchPaths")),
        notes=(f"Ignored keys: {one_line(', '.join(unknown), 300)}",) if unknown else (),
    )
    if answer.decision is Decision.BLOCK:
        return answer
    if not isinstance(rewrite, dict | None) and event.powers.rewrite:
        return replace(answer, decision=Decision.BLOCK, reason="The hook's updatedInput is not an object.")
    if odd := [word for word in words if word not in (*_NO_OBJECTION, "ask")]:
        return Answer(failure=f"Its decision {one_line(odd[0])} is not deny, block, ask or allow.")
    return answer


def _decision(words: list[str], explicit: list[str]) -> Decision:
    if any(word in _DENY for word in words):
        return Decision.BLOCK
    if "ask" in words:
        return Decision.ASK
    return Decision.ALLOW if "allow" in explicit else Decision.PASS


def _word(value: object) -> str:
    return field_text(value).lower()
