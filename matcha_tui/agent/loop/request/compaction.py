"""Replacing a long history with the model's summary of it."""

from collections.abc import Callable, Sequence

from hooks_core.domain.events import EventName
from hooks_core.domain.facts import Notice
from hooks_core.domain.parts import Image
from hooks_core.support.text import compact_json, cut, tail
from matcha_tui.agent.chat.history import CHARACTERS_PER_TOKEN, History, is_reminder
from matcha_tui.agent.facts import StatusChanged
from matcha_tui.agent.loop.actor import Actor, halt_if_asked
from matcha_tui.agent.loop.request.instruction_files import brief_again
from matcha_tui.agent.model.interface import (
    Message,
    Model,
    ModelError,
    Progress,
    Reply,
    ToolReturn,
    UnparsedCallError,
    UserText,
)
from matcha_tui.agent.model.pool import required

NOT_COMPACTED = "The chat could not be compacted, and is kept as it was."
FULL_SHARE = 0.8
# Below this share, instructions and tools are what fills the window, and a summary would win nothing.
_WORTHWHILE_SHARE = 0.1
# Above this share, the whole history would leave no room for its summary.
_CROWDED_SHARE = 0.95
_ATTEMPTS = 4
_RESULT_LIMIT = 4_000

_INSTRUCTIONS = """\
Summarise this conversation between a user and a coding agent, so that the agent can go on from your summary \
alone. Keep: what the user asked for, with every constraint; the rules that hooks gave; decisions made; the \
files read and changed, by path; errors and their fixes; what is done; and the next step. Reply with the \
summary only, and call no tool."""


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
    history = conversation.history
    has_overflowed = trigger == "auto" and not is_nearly_full(actor)
    summary = await _summary(actor, [wishes, *verdict.reminders], has_overflowed=has_overflowed)
    text = f"The conversation so far was replaced with this summary:\n\n{summary}"
    images = _images_of_request(history) if trigger == "auto" else ()
    if trigger == "auto" and actor.prompt:
        request = _latest_request(actor, model, len(text))
        text += f"\n\nGo on with the latest request, which was, word for word:\n\n{request}"
    conversation.replace_with_summary(summary, text)
    if images:
        conversation.tell("The latest request came with these images.", images)
    await brief_again(actor, model.context_window)
    actor.state.hooks.bus.publish(StatusChanged())
    halt_if_asked(
        EventName.POST_COMPACT,
        await actor.fire(EventName.POST_COMPACT, subject=trigger, prompt=wishes, message=summary),
    )
    return True


async def _summary(actor: Actor, wishes: Sequence[str], *, has_overflowed: bool) -> str:
    history, model = actor.conversation.history, required(actor.model)
    task = "\n\n".join(part for part in (_INSTRUCTIONS, *wishes) if part)

    def show_trouble(progress: Progress) -> None:
        if progress.kind in ("retry", "notice") and progress.text:
            actor.state.hooks.bus.publish(Notice(progress.text, "warning"))

    reply = None
    if not has_overflowed and history.context_tokens < model.context_window * _CROWDED_SHARE:
        reply = await _ask_in_the_chat(actor, task, show_trouble)
    if reply and reply.calls:
        actor.spend(reply.usage)
    if reply is None or reply.calls:
        reply = await _ask_of_its_text(model, history.messages, task, show_trouble)
    actor.spend(reply.usage)
    if reply.truncated:
        raise ModelError("The model's summary was cut off at its output limit.")
    if not reply.text.strip():
        raise ModelError("The model's summary was empty.")
    return reply.text.strip()


async def _ask_in_the_chat(actor: Actor, task: str, on_progress: Callable[[Progress], None]) -> Reply | None:
    """As the chat's next request, so that all but the task is read from the cache. None if it cannot be."""
    history, model = actor.conversation.history, required(actor.model)
    if not (start := history.preamble):
        return None
    try:
        return await model.reply(
            start.instructions, [*history.messages, UserText(task)], start.tools, on_progress, actor.effort
        )
    except ModelError as error:
        if error.context_full or isinstance(error, UnparsedCallError):
            return None
        raise


async def _ask_of_its_text(
    model: Model, messages: Sequence[Message], task: str, on_progress: Callable[[Progress], None]
) -> Reply:
    """The history goes as one text, which can be shortened until it fits."""
    text = "\n\n".join(map(_as_text, messages))
    room, attempts = len(text), 1
    while True:
        # A refusal may have named the true window.
        room = min(room, int(model.context_window * FULL_SHARE * (CHARACTERS_PER_TOKEN - 1)))
        request = f"<conversation>\n{_without_middle(text, room)}\n</conversation>"
        try:
            return await model.reply(task, [UserText(request)], (), on_progress)
        except ModelError as error:
            if not error.context_full or attempts == _ATTEMPTS:
                raise
        room, attempts = room // 2, attempts + 1


def _latest_request(actor: Actor, model: Model, summary_size: int) -> str:
    """Whole, unless it alone would fill the window again."""
    history, window = actor.conversation.history, model.context_window
    preamble_tokens = min(max(history.context_tokens - history.own_tokens, 0), window // 4)
    room = max(int(window * FULL_SHARE - preamble_tokens) * CHARACTERS_PER_TOKEN - summary_size, window)
    if len(actor.prompt) > room:
        text = f"Your message is too long for {model.name}, which now sees only its start and its end."
        actor.conversation.report(Notice(text, "warning"))
    return _without_middle(actor.prompt, room)


def _images_of_request(history: History) -> tuple[Image, ...]:
    """Those typed or attached with the last message."""
    images: list[Image] = []
    for message in reversed(history.messages):
        if isinstance(message, UserText):
            images[:0] = message.images
            if not is_reminder(message):
                break
    return tuple(images)


def _without_middle(text: str, room: int) -> str:
    start = room // 4
    return text[:start] + tail(text[start:], room - start)


def _as_text(message: Message) -> str:
    if isinstance(message, ToolReturn):
        return f"Result of {message.name}: {cut(message.text, _RESULT_LIMIT)}"
    if isinstance(message, UserText):
        return f"User: {message.text}"
    calls = [
        f"Calls {call.name} {cut(compact_json(call.arguments), _RESULT_LIMIT)}" for call in message.calls
    ]
    return "\n".join([f"Agent: {message.text}", *calls])
