"""What takes up the model's context window."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from typing import NamedTuple

from hooks_core.domain.tools import SKILL
from hooks_core.support.text import compact_json
from matcha_tui.agent.chat.history import CHARACTERS_PER_TOKEN, TOKENS_PER_IMAGE, is_reminder
from matcha_tui.agent.loop.actor import Actor
from matcha_tui.agent.loop.request.system_prompt import system_prompt
from matcha_tui.agent.model.interface import Reply, ToolReturn
from matcha_tui.agent.tools.base import Tool


class ContextPart(NamedTuple):
    name: str
    tokens: int


def context_use(actor: Actor, tools: Iterable[Tool]) -> list[ContextPart]:
    """Estimates by length, scaled to the provider's last count if there is one."""
    history = actor.conversation.history
    briefing = len(actor.briefing.text(with_skills=actor.may_use(SKILL, None)))
    sizes = Counter({"System prompt": len(system_prompt(actor, "")) - briefing})
    sizes["Instructions and skills"] = briefing
    for tool in tools:
        if actor.may_use(tool.spec.name, tool.mcp):
            sizes[f"Tools of {tool.mcp.server}" if tool.mcp else "Built-in tools"] += len(
                compact_json(asdict(tool.spec))
            )
    for message in history.messages:
        if isinstance(message, Reply):
            sizes["Replies"] += len(message.text) + sum(len(str(call.arguments)) for call in message.calls)
            continue
        said = "Reminders and attachments" if is_reminder(message) else "Your messages"
        sizes["Tool results" if isinstance(message, ToolReturn) else said] += len(message.text)
        sizes["Images"] += len(message.images) * TOKENS_PER_IMAGE * CHARACTERS_PER_TOKEN
    is_counted = history.context_tokens != history.own_tokens
    scale = history.context_tokens / sizes.total() if is_counted else 1 / CHARACTERS_PER_TOKEN
    return [ContextPart(name, round(size * scale)) for name, size in sizes.items() if size]
