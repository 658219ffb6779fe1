"""The record of one run of one hook: what rows, transcripts and the run log hold."""

from dataclasses import dataclass, fields
from enum import StrEnum

from hooks_core.support.text import Json, one_line


class Outcome(StrEnum):
    PASSED = "passed"
    ALLOWED = "allowed"
    REMINDED = "reminded"
    MESSAGED = "messaged"
    REWROTE = "rewrote"
    REPLACED = "replaced"
    ASKED = "asked"
    BLOCKED = "blocked"
    HALTED = "halted"
    STOP = "stop"
    """It asked to end the turn while `[hooks] halt` is false."""
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    WOULD_BLOCK = "would have blocked"
    WOULD_ASK = "would have asked"
    WOULD_REWRITE = "would have rewritten"
    WOULD_REMIND = "would have added a reminder"


_HEADLINES = {
    Outcome.PASSED: "no objection",
    Outcome.ALLOWED: "allowed it without a card",
    Outcome.REMINDED: "added a reminder",
    Outcome.MESSAGED: "has a message",
    Outcome.REWROTE: "rewrote the input",
    Outcome.REPLACED: "replaced the output",
    Outcome.ASKED: "asked for approval",
    Outcome.HALTED: "ended the turn",
    Outcome.STOP: "asked to end the turn, but halting is off",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class HookRun:
    """What one hook did at one event."""

    id: str
    hook_id: str
    label: str
    event: str
    matcher: str = ""
    source: str = ""
    dialect: str = ""
    command: str = ""
    """The hook's summary."""
    session_id: str = ""
    agent: str = "main"
    host: str = ""
    """The connected agent in which it ran, such as `claude`; empty for Matcha."""
    parent_id: str = ""
    """The `spawn_subagent` call that it ran under."""
    tool: str = ""
    call_id: str = ""
    in_background: bool = False
    started_at: float = 0
    """Seconds since the epoch."""
    duration_ms: float = 0
    outcome: Outcome = Outcome.PASSED
    exit_code: int | None = None
    reason: str = ""
    reminder: str = ""
    message: str = ""
    failure: str = ""
    """Why it failed. With `onFailure` the outcome may still be a block."""
    rewrite: str = ""
    """The new input, as JSON."""
    stdout: str = ""
    stderr: str = ""
    notes: tuple[str, ...] = ()

    @property
    def kept(self) -> bool:
        """Whether it did anything that the chat should keep a row for."""
        return self.outcome is not Outcome.PASSED

    @property
    def headline(self) -> str:
        """What it did, to follow its label."""
        if self.outcome is Outcome.BLOCKED:
            return f"blocked by {self.event} hook"
        if self.outcome is Outcome.FAILED:
            return f"failed: {one_line(self.failure, 300)}"
        return _HEADLINES.get(self.outcome, self.outcome.value)

    def to_json(self) -> Json:
        return {name: getattr(self, name) for name in _FIELDS}

    @classmethod
    def from_json(cls, record: Json) -> "HookRun":
        known = {name: record[name] for name in _FIELDS if name in record}
        known.update(outcome=Outcome(known["outcome"]), notes=tuple(known.get("notes", ())))
        return cls(**known)


_FIELDS = tuple(field.name for field in fields(HookRun))
