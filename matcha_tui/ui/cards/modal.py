"""A card over another screen."""

from typing import Any

from textual.app import App, ComposeResult
from textual.screen import ModalScreen

from hooks_core.domain.questions import REFUSE, Question
from matcha_tui.ui.cards.card import Card
from matcha_tui.ui.widgets.waiting import result_of


class QuestionScreen(ModalScreen[str]):
    """Dismissed with the id of the choice."""

    DEFAULT_CSS = """
    QuestionScreen {
        align: center middle;
        & > Card { width: 100%; max-width: 100; margin: 0 2; background: $surface; }
    }
    """

    def __init__(self, question: Question) -> None:
        super().__init__()
        self.card = Card(question, room=lambda: self.app.size.height - 2)
        self._withdrawn = False

    def compose(self) -> ComposeResult:
        yield self.card

    def on_card_answered(self, message: Card.Answered) -> None:
        if self.is_active:
            self.dismiss(message.choice_id)

    def withdraw(self) -> None:
        """Go away unanswered: now, or when whatever covers this screen has gone."""
        self._withdrawn = True
        if self.app.is_running and self.is_active:
            self.dismiss()

    def on_screen_resume(self) -> None:
        if self._withdrawn:
            self.withdraw()

    def on_card_typed_over(self) -> None:
        self.card.restart_guard()


async def ask_over(app: App[Any], question: Question) -> str:
    """The id of the choice. Cancelling takes the card away."""
    screen = QuestionScreen(question)
    try:
        return await result_of(app, screen) or REFUSE.id
    finally:
        screen.withdraw()
