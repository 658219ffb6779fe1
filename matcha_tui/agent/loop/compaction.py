"""Replacing a long history with the model's summary of it."""

from collections.abc import Sequence

from hooks_core.domain.events import EventName
from hooks_core.support.text import compact_json, cut, tail
from matcha_tui.agent.chat.history import CHARACTERS_PER_TOKEN
from matcha_tui.agent.facts import StatusChanged
from matcha_tui.agent.loop.actor import Actor, halt_if_asked
from matcha_tui.agent.model.interface import Message, Model, ModelError, Reply, ToolReturn, UserText
from matcha_tui.agent.model.pool import required

NOT_COMPACTED = "The chat could not be compacted, and is kept as it was."
FULL_SHARE = 0.8
# Below this share, instructions and tools are what fills the window, and a summary would win nothing.
_WORTHWHILE_SHARE = 0.1
_ATTEMPTS = 4
_RESULT_LIMIT = 4_000

_INSTRUCTIONS = """\
Summarise this conversation between a user and a coding agent, so that the agent can go on from your summary \
alone. Keep: what the user asked for, with every constraint; the rules that hooks gave; decisions made; the \
files read and changed, by path; errors and their fixes; what is done; and the next step. Reply with the \
summary only."""


def is_nearly_full(actor: Actor) -> bool:
    history, window = actor.conversation.history, required(actor.model).context_window
    waiting = sum(map(len, actor.conversation.reminders)) // CHARACTERS_PER_TOKEN
    return (
        history.context_tokens + waiting > window * FULL_SHARE
        and history.own_tokens > window * _WORTHWHILE_SHARE
        and len(history.messages) > 1
    )


async def compact(actor: Actor, trigger: str, wishes: str = "") -> bool:
    """False if a hook blocked it. Raises ModelError, and then too the history is as it was."""
    conversation, model = actor.conversation, required(actor.model)
    verdict = await actor.fire(EventName.PRE_COMPACT, subject=trigger, prompt=wishes)
    halt_if_asked(EventName.PRE_COMPACT, verdict)
    if verdict.blocked:
        return False
    reply = await _summarise(model, conversation.history.messages, [wishes, *verdict.reminders])
    actor.main.conversation.add_cost(reply.usage.cost)
    if not (summary := reply.text.strip()):
        raise ModelError("The model's summary was empty.")
    text = f"The conversation so far was replaced with this summary:\n\n{summary}"
    if trigger == "auto" and actor.prompt:
        request = cut(actor.prompt, model.context_window)
        text += f"\n\nGo on with the latest request, which was, word for word:\n\n{request}"
    conversation.replace_with_summary(summary, text)
    actor.state.hooks.bus.publish(StatusChanged())
    halt_if_asked(
        EventName.POST_COMPACT,
        await actor.fire(EventName.POST_COMPACT, subject=trigger, prompt=wishes, message=summary),
    )
    return True


async def _summarise(model: Model, messages: Sequence[Message], wishes: Sequence[str]) -> Reply:
    """The history goes as one text, which can be shortened until it fits."""
    text = "\n\n".join(map(_as_text, messages))
    instructions = "\n\n".join(part for part in (_INSTRUCTIONS, *wishes) if part)
    room = min(len(text), int(model.context_window * FULL_SHARE * (CHARACTERS_PER_TOKEN - 1)))
    attempts = 1
    while True:
        start = room // 4
        request = f"<conversation>\n{text[:start]}{tail(text[start:], room - start)}\n</conversation>"
        try:
            return await model.reply(instructions, [UserText(request)], (), lambda _: None)
        except ModelError as error:
            if not error.context_full or attempts == _ATTEMPTS:
                raise
        room, attempts = room // 2, attempts + 1


def _as_text(message: Message) -> str:
    if isinstance(message, ToolReturn):
        return f"Result of {message.name}: {cut(message.text, _RESULT_LIMIT)}"
    if isinstance(message, UserText):
        return f"User: {message.text}"
    calls = [
        f"Calls {call.name} {cut(compact_json(call.arguments), _RESULT_LIMIT)}" for call in message.calls
    ]
    return "\n".join([f"Agent: {message.text}", *calls])
