"""Holding an answer to what its event, its hook and the settings allow, and naming the outcome."""

from dataclasses import replace

from hooks_core.dialects.common.reply import WITHHELD
from hooks_core.domain.events import AFTER_TOOL_EVENTS, Event, EventName
from hooks_core.domain.hook import Hook
from hooks_core.domain.runs import Outcome
from hooks_core.domain.verdict import Answer, Decision
from hooks_core.sources.allow.permissions import Permissions
from hooks_core.sources.settings import HookSettings
from hooks_core.support.text import cut, encodable

TEXT_LIMIT = 10_000
_SILENCE = Answer()
_GRANTING_EVENTS = (EventName.PRE_TOOL_USE, EventName.PERMISSION_REQUEST)
_WOULD_HAVE = {
    Outcome.HALTED: Outcome.WOULD_BLOCK,
    Outcome.BLOCKED: Outcome.WOULD_BLOCK,
    Outcome.ASKED: Outcome.WOULD_ASK,
    Outcome.REWROTE: Outcome.WOULD_REWRITE,
    Outcome.REPLACED: Outcome.WOULD_REWRITE,
    Outcome.REMINDED: Outcome.WOULD_REMIND,
    Outcome.ALLOWED: Outcome.PASSED,
}


def within_powers(answer: Answer, hook: Hook, event: Event) -> Answer:
    """The answer less what it may not do here. What is taken away is a failure or a note, never silence."""
    if answer == _SILENCE:
        return answer
    answer, powers = bounded(answer), event.powers
    if hook.in_background:
        return _in_background(answer)
    if answer.decision is Decision.ASK and not powers.ask:
        answer = replace(
            answer, decision=Decision.PASS, failure=f"It asked for approval, which {event.name} cannot do."
        )
    if answer.decision is Decision.BLOCK and not powers.block:
        said = f" It said: {answer.reason}" if answer.reason else ""
        answer = replace(
            answer, decision=Decision.PASS, failure=f"It tried to block, which {event.name} cannot do.{said}"
        )
    if answer.decision is Decision.ALLOW and event.name not in _GRANTING_EVENTS:
        answer = replace(answer, decision=Decision.PASS)
    unusable = {
        "halt": answer.halt and not powers.block,
        "reminder": answer.reminder and not powers.remind,
        "updated_input": answer.updated_input is not None and not powers.rewrite,
        "updated_output": answer.updated_output is not None and not powers.replace_output,
    }
    for name in filter(unusable.get, unusable):
        why = answer.failure or f"Its {name.replace('_', ' ')} has no effect at {event.name}."
        answer = replace(answer, failure=why, **{name: getattr(_SILENCE, name)})
    return answer


def within_rule(answer: Answer, hook: Hook, event: Event, permissions: Permissions) -> Answer:
    """An `if` selects a line by any one command, but an own hook's allow reaches only as far as the rule."""
    is_limited = answer.decision is Decision.ALLOW and hook.is_own and hook.condition
    if is_limited and event.tool and not permissions.allows(event.tool, [hook.condition]):
        note = f"Its allow does not count, since {hook.condition} does not cover the whole call."
        return replace(answer, decision=Decision.PASS, notes=(*answer.notes, note))
    return answer


def failing_closed(answer: Answer, event: Event, why: str) -> Answer:
    """A failure as a block. After a tool, that keeps back the output, which the failure may well quote."""
    blocked = Answer(decision=Decision.BLOCK, failure=answer.failure, notes=answer.notes)
    if event.name in AFTER_TOOL_EVENTS:
        return replace(blocked, reason=f"{why}.", updated_output=WITHHELD)
    return replace(blocked, reason=f"{why}: {answer.failure}")


def bounded(answer: Answer) -> Answer:
    names = ("reason", "halt_reason", "reminder", "message", "failure")
    texts = {name: encodable(cut(getattr(answer, name), TEXT_LIMIT)) for name in names}
    output = answer.updated_output and encodable(answer.updated_output)
    return replace(answer, updated_output=output, **texts)  # type: ignore[arg-type]


def _in_background(answer: Answer) -> Answer:
    decided = (
        answer.decision in (Decision.ASK, Decision.BLOCK) or answer.halt or answer.updated_input is not None
    )
    too_late = (
        f"An async hook cannot decide anything. {answer.reason}".strip()
        if decided and not answer.wakes
        else ""
    )
    return Answer(
        reminder=answer.reminder,
        message=answer.message,
        failure=answer.failure or too_late,
        notes=answer.notes,
        env=answer.env,
        wakes=answer.wakes,
    )


def can_fail_closed(hook: Hook, event: Event) -> bool:
    """Whether `onFailure` has anything to stop. A session is stopped only by an explicit block."""
    return event.powers.block and event.name is not EventName.SESSION_START and not hook.in_background


def settle(answer: Answer, hook: Hook, settings: HookSettings) -> tuple[Answer, Outcome]:
    """The part of the answer that counts, and what the run is recorded as."""
    if answer == _SILENCE:
        return answer, Outcome.PASSED
    outcome = _outcome(answer)
    if hook.watch_only:
        return _SILENCE, _WOULD_HAVE.get(outcome, outcome)
    if answer.halt and not (settings.halt or hook.origin.managed):
        answer = replace(answer, halt=False)
        outcome = _outcome(answer) if answer.decision in (Decision.BLOCK, Decision.ASK) else Outcome.STOP
    if answer.decision is Decision.BLOCK and not answer.reason:
        answer = replace(answer, reason=f"The hook {hook.label} gave no reason.")
    return answer, outcome


def _outcome(answer: Answer) -> Outcome:
    signs = (
        (answer.halt, Outcome.HALTED),
        (answer.decision is Decision.BLOCK, Outcome.BLOCKED),
        (answer.failure, Outcome.FAILED),
        (answer.decision is Decision.ASK, Outcome.ASKED),
        (answer.updated_input is not None, Outcome.REWROTE),
        (answer.updated_output is not None, Outcome.REPLACED),
        (answer.reminder, Outcome.REMINDED),
        (answer.message, Outcome.MESSAGED),
        (answer.decision is Decision.ALLOW, Outcome.ALLOWED),
    )
    return next((outcome for sign, outcome in signs if sign), Outcome.PASSED)
