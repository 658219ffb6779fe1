"""The `block`, `ask` and `inject_context` handlers, whose answer is in the file."""

from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Answer, Decision

DECLARED_TYPES = frozenset({"block", "ask", "inject_context"})


def declared_answer(hook: Hook) -> Answer:
    if hook.type == "inject_context":
        return Answer(reminder=hook.message)
    if hook.type == "ask":
        return Answer(decision=Decision.ASK, reason=hook.reason)
    return Answer(decision=Decision.BLOCK, reason=hook.reason, halt=hook.halt)
