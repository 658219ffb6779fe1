"""A card over another screen."""

from textual.app import ComposeResult
from textual.screen import ModalScreen

from hooks_core.questions import Question
from matcha_tui.ui.cards.card import Card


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
        self.card = Card(question, reserved_lines=2)

    def compose(self) -> ComposeResult:
        yield self.card

    def on_card_answered(self, message: Card.Answered) -> None:
        self.dismiss(message.choice_id)

    def on_card_typed_over(self) -> None:
        self.card.restart_guard()
