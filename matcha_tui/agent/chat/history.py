"""The messages that go to the model, and how much room and money they take."""

import re
from collections.abc import Sequence

from hooks_core.domain.parts import Image
from hooks_core.records.kinds import TaskRecord
from hooks_core.support.lazy_pattern import lazy_pattern
from matcha_tui.agent.chat.preamble import Preamble
from matcha_tui.agent.model.interface import (
    REMINDER_TAG,
    Message,
    Reply,
    RequestedCall,
    ToolReturn,
    ToolSpec,
    UserText,
)

CHARACTERS_PER_TOKEN = 4
# Providers scale a picture down and count its pixels, not its bytes: a screenshot comes to about this.
TOKENS_PER_IMAGE = 1_500
_CLOSING_TAG = lazy_pattern(r"<(?=/system-reminder)", re.IGNORECASE)


def reminder(text: str, images: tuple[Image, ...] = ()) -> UserText:
    # An attached file or a command's output must not be able to end the reminder and speak as the user.
    inside = _CLOSING_TAG.sub("&lt;", text)
    return UserText(f"{REMINDER_TAG}{inside}\n</system-reminder>", images)


def is_reminder(message: Message) -> bool:
    return isinstance(message, UserText) and message.text.startswith(REMINDER_TAG)


class History:
    def __init__(self) -> None:
        self.preamble: Preamble | None = None
        """None until the first request, and again after a compaction."""
        self.system_text = ""
        """With every change that has been told. It outlasts a compaction."""
        self.messages: list[Message] = []
        self.unanswered: dict[str, RequestedCall] = {}
        self.own_tokens = 0
        """An estimate for the messages alone."""
        self.context_tokens = 0
        """The provider's last count, which takes in instructions and tools, plus an estimate since."""
        self.cost: float | None = None
        self.tasks: dict[str, TaskRecord] = {}
        """By id, the deleted ones too. They outlast a compaction."""
        self._call_order: dict[str, int] = {}

    def add(self, message: Message) -> None:
        size = len(message.text)
        if not isinstance(message, Reply):
            size += len(message.images) * TOKENS_PER_IMAGE * CHARACTERS_PER_TOKEN
        if isinstance(message, ToolReturn):
            self.unanswered.pop(message.call_id, None)
        elif isinstance(message, Reply):
            self.unanswered = {call.id: call for call in message.calls}
            self._call_order = {call.id: index for index, call in enumerate(message.calls)}
            size += sum(len(str(call.arguments)) for call in message.calls)
        self.own_tokens += size // CHARACTERS_PER_TOKEN
        self.context_tokens += size // CHARACTERS_PER_TOKEN
        if isinstance(message, Reply):
            self.spend(message.usage.cost)
            if message.usage.input_tokens:
                self.context_tokens = message.usage.input_tokens + message.usage.output_tokens
            if not (message.text.strip() or message.calls):
                return  # providers refuse an empty message
        self.messages.insert(self._place_for(message), message)

    def _place_for(self, message: Message) -> int:
        """Calls that run together end in any order, but their results keep the order of the calls."""
        place = len(self.messages)
        while (
            isinstance(message, ToolReturn)
            and place
            and isinstance(last := self.messages[place - 1], ToolReturn)
        ):
            if self._call_order.get(last.call_id, 0) <= self._call_order.get(message.call_id, 0):
                break
            place -= 1
        return place

    def set_preamble(self, instructions: str, tools: Sequence[ToolSpec]) -> str:
        """Returns what the model has yet to hear of them."""
        self.system_text = instructions
        if self.preamble:
            return self.preamble.update(instructions, tools)
        self.preamble = Preamble(instructions, tools)
        return ""

    def spend(self, cost: float | None) -> None:
        if cost is not None:
            self.cost = (self.cost or 0) + cost

    def restart(self, summary: str) -> None:
        self.messages, self.own_tokens, self.context_tokens, self.preamble = [], 0, 0, None
        self.add(UserText(summary))

    def awaits_reply_to(self, typed: UserText) -> bool:
        last = next((message for message in reversed(self.messages) if not is_reminder(message)), None)
        return last == typed
