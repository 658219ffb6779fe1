"""A chat's messages as pydantic-ai's, converted once each."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic_ai.messages import ModelMessage, ModelRequest, ToolReturnPart, UserPromptPart

from hooks_core.support.text import encodable
from matcha_tui.agent.model.interface import Message, Reply, ToolReturn, UserText
from matcha_tui.agent.model.replies import to_response

_CHATS_KEPT = 8


@dataclass(slots=True)
class _Converted:
    source: list[Message] = field(default_factory=list)
    messages: list[ModelMessage] = field(default_factory=list)


class Histories:
    """Remembers the last few chats, since sub-agents and prompt hooks share the model."""

    def __init__(self, *, flag_failures: bool) -> None:
        self._flag_failures = flag_failures
        self._chats: deque[_Converted] = deque(maxlen=_CHATS_KEPT)

    def convert(self, history: Sequence[Message]) -> list[ModelMessage]:
        source = list(history)
        known = next((chat for chat in self._chats if chat.source == source[: len(chat.source)]), None)
        if known:
            self._chats.remove(known)
        known = known or _Converted()
        messages = known.messages.copy()
        for message in source[len(known.source) :]:
            self._add(message, messages)
        self._chats.appendleft(_Converted(source, messages))
        return messages

    def _add(self, message: Message, messages: list[ModelMessage]) -> None:
        if isinstance(message, Reply):
            if message.text.strip() or message.calls:  # providers refuse an empty turn
                messages.append(to_response(message))
        elif messages and isinstance(last := messages[-1], ModelRequest):
            messages[-1] = ModelRequest([*last.parts, self._part(message)])
        else:
            messages.append(ModelRequest([self._part(message)]))

    def _part(self, message: UserText | ToolReturn) -> UserPromptPart | ToolReturnPart:
        text = encodable(message.text) if message.text.strip() else "(empty)"
        if isinstance(message, UserText):
            return UserPromptPart(text)
        failed = message.failed and self._flag_failures
        return ToolReturnPart(message.name, text, message.call_id, outcome="failed" if failed else "success")
