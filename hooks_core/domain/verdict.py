"""What one hook answered, and what all of an event's hooks decided."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from hooks_core.domain.runs import HookRun, Outcome
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json


class Decision(StrEnum):
    """From weakest to strongest."""

    PASS = "pass"
    """No objection."""
    ALLOW = "allow"
    """Go on without an approval card."""
    ASK = "ask"
    BLOCK = "block"
    HALT = "halt"
    """Block, and end the turn."""


BLOCKING = (Decision.BLOCK, Decision.HALT)
_STRENGTH = {decision: strength for strength, decision in enumerate(Decision)}
_DECIDED = {
    **dict.fromkeys((Outcome.BLOCKED, Outcome.HALTED, Outcome.WOULD_BLOCK), Decision.BLOCK),
    **dict.fromkeys((Outcome.ASKED, Outcome.WOULD_ASK), Decision.ASK),
    Outcome.ALLOWED: Decision.ALLOW,
}


def strongest(decisions: Iterable[Decision]) -> Decision:
    return max(decisions, key=_STRENGTH.__getitem__, default=Decision.PASS)


def decision_of(run: HookRun) -> Decision:
    """What the run decided, or would have were its hook not watch-only. A halt counts as a block."""
    return _DECIDED.get(run.outcome, Decision.PASS)


@lazy_dataclass(frozen=True, kw_only=True)
class Output:
    """What a program, server or model sent back, before a dialect reads it."""

    exit_code: int | None = 0
    stdout: str = ""
    stderr: str = ""


@lazy_dataclass(frozen=True, kw_only=True)
class Answer:
    """One hook's reply in Matcha's terms."""

    decision: Decision = Decision.PASS
    """Never HALT: `halt` is apart, since a setting can overrule it and leave a block standing."""
    reason: str = ""
    halt: bool = False
    halt_reason: str = ""
    reminder: str = ""
    message: str = ""
    """For the user only."""
    updated_input: Json | None = None
    """The whole new input, in the shape of Matcha's tool."""
    updated_output: str | None = None
    failure: str = ""
    notes: tuple[str, ...] = ()
    """Details for the run's row, such as keys that were ignored."""
    env: dict[str, str] = field(default_factory=dict)
    """Variables for this dialect's later hooks."""
    wakes: bool = False
    """An async hook wants the model to see its reminder now, even if the chat is idle."""
    watch_paths: tuple[str, ...] | None = None
    """Further files for FileChanged."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """What an event's hooks decided together."""

    decision: Decision = Decision.PASS
    reasons: tuple[str, ...] = ()
    """Every reason for a halt, block or ask, in hook order."""
    reminders: tuple[str, ...] = ()
    updated_input: Json | None = None
    updated_output: str | None = None
    gate_unpassed: bool = False
    """The turn ends although a stop hook was not satisfied."""
    runs: tuple[HookRun, ...] = ()
    watch_paths: tuple[str, ...] | None = None

    @property
    def blocked(self) -> bool:
        return self.decision in BLOCKING

    @property
    def reason(self) -> str:
        return "\n".join(self.reasons)


def combine(answers: Sequence[Answer], runs: Sequence[HookRun] = ()) -> Verdict:
    """Join answers given in hook order: halt, then block, then ask, then allow."""
    decisions = [Decision.HALT if answer.halt else answer.decision for answer in answers]
    reasons = [
        reason
        for answer in answers
        for reason in (
            answer.reason if answer.decision in (Decision.ASK, Decision.BLOCK) else "",
            answer.halt_reason if answer.halt else "",
        )
        if reason
    ]
    watched = [answer.watch_paths for answer in answers if answer.watch_paths is not None]
    return Verdict(
        watch_paths=tuple(path for paths in watched for path in paths) if watched else None,
        decision=strongest(decisions),
        reasons=tuple(dict.fromkeys(reasons)),
        reminders=tuple(answer.reminder for answer in answers if answer.reminder),
        updated_output=next(
            (a.updated_output for a in reversed(answers) if a.updated_output is not None), None
        ),
        runs=tuple(runs),
    )
