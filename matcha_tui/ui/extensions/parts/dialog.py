"""The frame that every screen of the modal shares."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import ClassVar, Literal, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.events import Resize
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.widgets import Static

from hooks_core.domain.questions import ALLOW, REFUSE, Question, Section
from hooks_core.editing.editor import EditResult
from hooks_core.editing.plan import Edit
from hooks_core.support.errors import MatchaError
from hooks_core.system import HookSystem
from hooks_core.workbench.proposal import ALLOW_AND_TRUST, Proposal
from matcha_tui.ui.cards.modal import ask_over
from matcha_tui.ui.extensions.parts.key_bar import KeyBar
from matcha_tui.ui.widgets.wording import BROKEN, DONE, OFF, Mark, text

Result = TypeVar("Result")
_NARROW_BELOW = 76
_WIDE_FROM = 100
_TALL_FROM = 30


def yes_or_no(
    kind: Literal["hook_change", "trust"], title: str, sections: Iterable[Section], yes: str, no: str
) -> Question:
    return Question(kind, title, tuple(sections), (replace(ALLOW, label=yes), replace(REFUSE, label=no)))


class Dialog(ModalScreen[Result]):
    """A titled frame around `compose_body`, with a line for the last result, and the keys."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "close", key_display="esc")]
    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 70%;
        #frame {
            max-width: 160;
            padding: 0 1;
            border: round $primary;
            border-title-color: $text;
            border-title-style: bold;
            background: $background;
        }
        #report { display: none; max-height: 5; }
        KeyBar { background: $surface; }
        &.-tall KeyBar { margin-top: 1; }
        #frame * { scrollbar-size-vertical: 1; }
    }
    """

    def __init__(self, title: str) -> None:
        super().__init__()
        self.frame = Vertical(id="frame")
        self.frame.border_title = text(title)
        self._report = Static(id="report")
        self._fit(self.app.size)

    def _fit(self, size: Size) -> None:
        # Textual's breakpoints come after the first frame, which would then be styled and drawn twice.
        self.set_class(size.width < _NARROW_BELOW, "-narrow").set_class(size.width >= _WIDE_FROM, "-wide")
        self.set_class(size.height >= _TALL_FROM, "-tall")

    def on_resize(self, event: Resize) -> None:
        self._fit(event.size)

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from self.compose_body()
            yield self._report
            yield KeyBar()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def finish(self, result: Result | None) -> None:
        # A second key press can arrive before the first has removed the screen.
        if self.is_active:
            self.dismiss(result)

    def action_close(self) -> None:
        self.finish(None)

    def report(self, words: str | None, mark: Mark = DONE) -> None:
        """Say what came of an action. With no words, the line goes away."""
        self._report.display = bool(words)
        self._report.update(mark.before(words or ""))

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except MatchaError as error:
            self.report(str(error), BROKEN)

    async def confirm(self, question: Question) -> bool:
        return await ask_over(self.app, question) != REFUSE.id


class HooksDialog(Dialog[Result]):
    """A dialog that shows or changes hooks."""

    def __init__(self, hooks: HookSystem, title: str) -> None:
        super().__init__(title)
        self.hooks = hooks

    async def write(self, edit: Edit) -> EditResult | None:
        """Apply `edit` if the user allows its card."""
        self.report(None)
        async with Proposal(self.hooks, edit) as proposal:
            choice = await ask_over(self.app, proposal.question())
            if choice == REFUSE.id:
                self.report("Nothing was written.", OFF)
                return None
            await proposal.run_examples_with_code()
            return proposal.apply(trust=choice == ALLOW_AND_TRUST.id)
