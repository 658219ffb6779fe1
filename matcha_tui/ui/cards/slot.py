"""The app's approver: cards above the prompt, one at a time."""

import asyncio
from itertools import takewhile
from typing import TYPE_CHECKING

from textual import work
from textual.containers import VerticalGroup
from textual.message import Message
from textual.widget import Widget
from textual.widgets import TextArea

from matcha_tui.ui.cards.guard import Typing

if TYPE_CHECKING:
    from hooks_core.domain.questions import Question
    from matcha_tui.ui.cards.card import Card


class CardSlot(VerticalGroup):
    """It is on the first screen, so the cards themselves are imported with the first question."""

    class Changed(Message):
        """A card came or went."""

    def __init__(self, typing: Typing, chat: Widget, prompt: TextArea) -> None:
        super().__init__()
        self.card: Card | None = None
        self._typing = typing
        self._chat, self._prompt = chat, prompt
        self._turn = asyncio.Lock()
        self._answer: asyncio.Future[str] | None = None

    async def ask(self, question: "Question") -> str:
        async with self._turn:
            return await (self._ask_here if self.screen.is_active else self._ask_over_modal)(question)

    @work(exclusive=True)
    async def focus_after_pause(self) -> None:
        """Give the card focus, if there is one, once typing has stopped.

        Not while the prompt holds a draft: its next letter, after a moment's thought, could answer the card.
        """
        if self.card and self.card.is_mounted:
            self.card.fit()
        await self._typing.pause()
        if self.card and not (self.card.awaits_words or self._prompt.text):
            self.card.focus()

    def _room(self) -> int:
        """All but the other widgets beneath the chat, and a line of that."""
        # At quit the chat can be gone before the card is.
        beneath = takewhile(lambda widget: widget is not self._chat, reversed(self.screen.children))
        others = (widget for widget in beneath if widget is not self and widget.display)
        return self.app.size.height - sum(widget.outer_size.height for widget in others) - 1

    async def _ask_here(self, question: "Question") -> str:
        from matcha_tui.ui.cards.card import Card

        self._answer = asyncio.get_running_loop().create_future()
        self.card = card = Card(question, room=self._room, draft=lambda: self._prompt.text)
        try:
            self.post_message(self.Changed())
            await self.mount(card)
            self.focus_after_pause()
            return await self._answer
        finally:
            self.card = None
            if self.is_running:
                if self.screen.focused in (card, None):
                    self.screen.set_focus(self._prompt)
                self.post_message(self.Changed())
                card.remove()

    async def _ask_over_modal(self, question: "Question") -> str:
        from matcha_tui.ui.cards.modal import ask_over

        await self._typing.pause()
        return await ask_over(self.app, question)

    def on_card_answered(self, message: "Card.Answered") -> None:
        self._answer_with(message.choice_id)

    def refuse(self, reason: str) -> None:
        from hooks_core.domain.questions import RefusalWithReason

        self._answer_with(RefusalWithReason(reason))

    def _answer_with(self, choice_id: str) -> None:
        self._typing.forget()
        if self._answer and not self._answer.done():
            self._answer.set_result(choice_id)

    @property
    def focused_card(self) -> "Card | None":
        return self.card if self.screen.focused is self.card else None

    @property
    def awaiting_words(self) -> "Card | None":
        """The card that what is typed now will answer."""
        return self.card if self.card and self.card.awaits_words else None
