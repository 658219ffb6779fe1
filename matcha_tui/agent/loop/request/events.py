"""The events around one request to the model."""

import asyncio
import os
from collections.abc import Awaitable, Callable

from hooks_core.domain.events import EventName
from hooks_core.support.masking import redact
from hooks_core.support.text import Json
from matcha_tui.agent.loop.actor import Actor, HaltedError, blocked_by
from matcha_tui.agent.model.interface import ModelError, Reply, UserText

_ROLES = {UserText: "user", Reply: "assistant"}


async def with_request_events(actor: Actor, request: Callable[[], Awaitable[Reply]]) -> Reply:
    """`request` keeps its reply, so that a hook finds it in the transcript. Raises HaltedError on a block."""
    hooked = actor.state.hooks.catalog.for_event
    about: Json = {"kind": "sampling", "request_id": os.urandom(8).hex(), "attempt_number": 1}
    if hooked(EventName.PRE_MODEL_REQUEST) or hooked(EventName.POST_MODEL_REQUEST):
        actor.conversation.deliver_reminders()
        about["messages"] = [
            {"role": _ROLES.get(type(message), "tool"), "content": redact(message.text)}
            for message in actor.conversation.history.messages
        ]
        if (verdict := await actor.fire(EventName.PRE_MODEL_REQUEST, details=about)).blocked:
            raise HaltedError(f"The request was {blocked_by(EventName.PRE_MODEL_REQUEST, verdict)}")
    try:
        reply = await request()
    except (ModelError, asyncio.CancelledError) as error:
        status, why = ("failed", str(error)) if isinstance(error, ModelError) else ("cancelled", None)
        await _after(actor, Reply(), about | {"status": status, "error": why, "token_usage": None})
        raise
    given, made = reply.usage.input_tokens, reply.usage.output_tokens
    usage = {"input_tokens": given, "output_tokens": made, "total_tokens": given + made}
    await _after(actor, reply, about | {"status": "completed", "error": None, "token_usage": usage})
    if hooked(EventName.MESSAGE_DISPLAY) and reply.text.strip() and not actor.parent:
        details = {"message_id": about["request_id"], "index": 0, "final": True}
        await actor.fire(EventName.MESSAGE_DISPLAY, message=redact(reply.text), details=details)
    return reply


async def _after(actor: Actor, reply: Reply, details: Json) -> None:
    if actor.state.hooks.catalog.for_event(EventName.POST_MODEL_REQUEST):
        details["reasoning"] = redact(reply.reasoning)
        await actor.fire(EventName.POST_MODEL_REQUEST, message=redact(reply.text), details=details)
