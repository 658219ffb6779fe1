"""The `agent` handler: like a prompt hook, but the model may use tools before it answers."""

from contextvars import ContextVar

from hooks_core.domain.events import Event
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Answer
from hooks_core.handlers import prompt
from hooks_core.handlers.context import Handled, RunContext, failed

_is_judging = ContextVar("is_judging", default=False)


async def run(hook: Hook, event: Event, context: RunContext) -> Handled:
    if context.host is None:
        return failed("An agent hook runs only in a chat, which lends it a model and tools.")
    if _is_judging.get():
        # Or each of the agent's own calls would start another agent, without end.
        return Handled(Answer(notes=("An agent hook does not judge the calls of an agent hook.",)))
    token = _is_judging.set(True)
    try:
        text = await context.host.run_agent(prompt.request(hook, event, context), hook.model, hook.label)
    finally:
        _is_judging.reset(token)
    return prompt.judged(hook, event, text)
