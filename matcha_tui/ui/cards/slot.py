"""The app's approver: cards above the prompt, one at a time."""

import asyncio
from itertools import takewhile

from textual import work
from textual.containers import VerticalGroup
from textual.message import Message
from textual.widget import Widget
from textual.widgets import TextArea

from hooks_core.domain.questions import REFUSE, Question
from matcha_tui.ui.cards.card import Card
from matcha_tui.ui.cards.guard import Typing
from matcha_tui.ui.cards.modal import QuestionScreen
from matcha_tui.ui.widgets.waiting import result_of


class CardSlot(VerticalGroup):
    class Changed(Message):
        """A card came or went."""

    def __init__(self, typing: Typing, chat: Widget, prompt: TextArea) -> None:
        super().__init__()
        self.card: Card | None = None
        self._typing = typing
        self._chat, self._prompt = chat, prompt
        self._turn = asyncio.Lock()
        self._answer: asyncio.Future[str] | None = None

    async def ask(self, question: Question) -> str:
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

    async def _ask_here(self, question: Question) -> str:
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

    async def _ask_over_modal(self, question: Question) -> str:
        await self._typing.pause()
        screen = QuestionScreen(question)
        try:
            return await result_of(self.app, screen) or REFUSE.id
        finally:
            screen.withdraw()

    def on_card_answered(self, message: Card.Answered) -> None:
        self.answer(message.choice_id)

    def answer(self, choice_id: str) -> None:
        self._typing.forget()
        if self._answer and not self._answer.done():
            self._answer.set_result(choice_id)

    @property
    def awaiting_words(self) -> Card | None:
        """The card that what is typed now will answer."""
        return self.card if self.card and self.card.awaits_words else None
