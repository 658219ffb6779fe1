"""Reading a foreign hook's reply: what the four tools' answers have in common."""

from dataclasses import replace
from typing import Any

from hooks_core.dialects.common.printed import exit_failure, field_text, last_json_object
from hooks_core.domain.events import Event, EventName
from hooks_core.domain.verdict import Answer, Decision, Output
from hooks_core.support.text import Json, one_line

SPECIFIC = "hookSpecificOutput"
WITHHELD = "A hook withheld this result."
BEFORE_A_CALL = (EventName.PRE_TOOL_USE, EventName.PERMISSION_REQUEST)

_DENIALS = ("deny", "block")
_REASONS = (
    "permissionDecisionReason",
    "reason",
    "agent_message",
    "agentMessage",
    "user_message",
    "userMessage",
)


class Fields:
    """A JSON object that remembers which keys were read, so that the others can be named."""

    def __init__(self, value: object, prefix: str = "") -> None:
        self.written: Json = value if isinstance(value, dict) else {}
        self._prefix = prefix
        self._read: set[str] = set()
        self._parts: dict[str, Fields] = {}

    def get(self, key: str) -> Any:
        self._read.add(key)
        return self.written.get(key)

    def text(self, *keys: str) -> str:
        """The first of `keys` that has a value."""
        return field_text(next(filter(None, [self.get(key) for key in keys]), None))

    def accept(self, *keys: str) -> None:
        """Count as read the keys that are allowed here but change nothing."""
        self._read.update(keys)

    def part(self, key: str) -> "Fields":
        if isinstance(self.written.get(key), dict):
            self._read.add(key)
        return self._parts.setdefault(key, Fields(self.written.get(key), f"{self._prefix}{key}."))

    def unread(self) -> list[str]:
        given = [key for key, value in self.written.items() if value is not None]
        own = [self._prefix + key for key in given if key not in self._read]
        return own + [key for part in self._parts.values() for key in part.unread()]


class HookReply(Fields):
    """The last JSON object in a hook's output, and the text around it."""

    def __init__(self, output: str) -> None:
        found, noise = last_json_object(output)
        super().__init__(found)
        self.has_json = found is not None
        self.is_json = self.has_json and not noise.strip()
        """Nothing but the object was printed."""
        self.whole = output.strip()
        self.specific = self.part(SPECIFIC)

    def denies(self, event: Event) -> bool:
        """Whether it refuses, in any tool's spelling: one script often serves several."""
        words = [self.written.get("decision")]
        if event.name in (*BEFORE_A_CALL, EventName.PRE_SKILL_SHELL_COMMAND, EventName.PRE_MODEL_SWITCH):
            decision = self.specific.written.get("decision")
            words += [
                decision.get("behavior") if isinstance(decision, dict) else decision,
                self.specific.written.get("permissionDecision"),
                self.written.get("permissionDecision"),
                self.written.get("permission"),
            ]
        return any(isinstance(word, str) and word.lower() in _DENIALS for word in words)

    def denial_reason(self) -> str:
        """Why it refuses. This counts every spelling of the decision as read."""
        decision = self.specific.part("decision")
        decision.accept("behavior")
        for fields in (self, self.specific):
            fields.accept("decision", "permissionDecision", "permission")
        reasons = [decision.text("message"), self.specific.text(*_REASONS), self.text(*_REASONS)]
        return next(filter(None, reasons), "")

    def noted(self, answer: Answer, native_event: str) -> Answer:
        """`answer`, with a note that names the keys which had no effect."""
        if not (unread := self.unread()):
            return answer
        return with_note(answer, f"No effect at {native_event}: {one_line(', '.join(unread), 300)}.")


def with_note(answer: Answer, note: str) -> Answer:
    return replace(answer, notes=(*answer.notes, note))


def blocking(answer: Answer, reason: str) -> Answer:
    """`answer` as a block. A refusal stands even if the rest of the reply is at fault."""
    notes = (*answer.notes, answer.failure) if answer.failure else answer.notes
    return replace(
        answer, decision=Decision.BLOCK, reason=reason, updated_input=None, failure="", notes=notes
    )


def bad_exit(output: Output) -> Answer:
    return Answer(failure=exit_failure(output))


def cannot_block(answer: Answer, title: str, native_event: str) -> Answer:
    """A block at an event that has none, as a failure that the user sees."""
    reason = answer.reason or answer.halt_reason
    said = f" It said: {reason}" if reason else ""
    failure = f"It tried to block, which {title}'s {native_event} cannot do.{said}"
    return replace(answer, decision=Decision.PASS, reason="", halt=False, halt_reason="", failure=failure)
