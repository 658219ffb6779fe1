"""One question, with details that scroll and choices that stay in sight."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.widget import Widget

from hooks_core.domain.questions import REFUSE, Choice, Question
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import visible
from matcha_tui.ui.cards.guard import wait_while_deaf
from matcha_tui.ui.cards.sections import section_content
from matcha_tui.ui.widgets.typeset import MUTED, Paragraph, Typeset, flowed, hanging

_NO_DEFAULT = ("trust", "mode")
_IN_WORDS = "in_words"
_IN_WORDS_LABELS = {"question": "Type an answer", "plan": "Say what to change"}


class _Choices(Typeset):
    ALLOW_SELECT = False

    def __init__(self, question: Question, *, takes_words: bool) -> None:
        super().__init__()
        in_words = Choice(_IN_WORDS, _IN_WORDS_LABELS.get(question.kind, "Say why"), "t")
        self.choices = (*question.choices, in_words) if takes_words else question.choices
        self.ticked = {choice.id: False for choice in question.choices[:-1] if question.multiple}
        self.current: int | None = None if question.kind in _NO_DEFAULT or question.multiple else 0
        self.listening = False

    def typeset(self, width: int) -> Content:
        return flowed((self._button(index, choice) for index, choice in enumerate(self.choices)), " ", width)

    def _button(self, index: int, choice: Choice) -> Content:
        is_current = self.listening and index == self.current
        button = Content.assemble(
            "›" if is_current else " ",
            (choice.key, "bold $text-primary" if self.listening else MUTED),
            {True: " [x]", False: " [ ]", None: ""}[self.ticked.get(choice.id)],
            (f" {visible(choice.label)} ", "" if self.listening else MUTED),
        )
        background = "$marked-style on $chosen-button-tint" if is_current else "on $button-tint"
        return button.stylize_before(background).stylize(Style.from_meta({"choice": choice.id}))


class Card(Widget, can_focus=True, can_focus_children=False):
    """It ignores answers for a moment each time that it gets focus."""

    DEFAULT_CSS = """
    Card {
        height: auto;
        padding: 0 1;
        border: round $border-blurred;
        border-subtitle-color: $foreground-muted;
        &:focus { border: round $warning; }
        & > VerticalScroll { height: auto; scrollbar-size-vertical: 1; }
        & > _Choices { margin-top: 1; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "confirm", "Confirm", show=False),
        Binding("escape", f"answer({REFUSE.id!r})", "Refuse", show=False),
        Binding("left", "move(-1)", "Previous choice", show=False),
        Binding("right,tab", "move(1)", "Next choice", show=False),
        Binding("up", "scroll_details(-1)", "Scroll up", show=False),
        Binding("down", "scroll_details(1)", "Scroll down", show=False),
        Binding("pageup", "page_details(-1)", "Page up", show=False),
        Binding("pagedown", "page_details(1)", "Page down", show=False),
        Binding("home", "start_of_details", "Start", show=False),
        Binding("end", "end_of_details", "End", show=False),
    ]

    @lazy_dataclass()
    class Answered(Message):
        choice_id: str

    @lazy_dataclass()
    class TypedOver(Message):
        """A key that is meant for the prompt was pressed."""

        key: str
        character: str | None

    class WordsWanted(Message):
        """The person wants to type a reason, or an answer of their own."""

    def __init__(
        self, question: Question, *, room: Callable[[], int], draft: Callable[[], str] | None = None
    ) -> None:
        """`room` gives the most lines that it may take, and `draft` what the prompt holds, if one is near."""
        super().__init__()
        self.question = question
        self.awaits_words = False
        self._room, self._draft = room, draft
        self._typed_over = False
        title = Content.styled(visible(question.title), "bold")
        self._title = Paragraph(partial(hanging, Content.styled("? ", "bold $text-warning"), title))
        sections = (partial(section_content, each, among=question.sections) for each in question.sections)
        self._details = VerticalScroll(*map(Paragraph, sections))
        self._choices = _Choices(question, takes_words=bool(draft and question.call_id))

    @property
    def listening(self) -> bool:
        return self._choices.listening

    @property
    def overflows(self) -> bool:
        return self._details.max_scroll_y > 0

    def compose(self) -> ComposeResult:
        yield from (self._title, self._details, self._choices)

    def on_mount(self) -> None:
        self.fit()
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self.fit())

    def fit(self) -> None:
        fixed = 3 + max(self._title.size.height, 1) + max(self._choices.size.height, 1)
        self._details.styles.max_height = max(self._room() - fixed, 1)
        subtitle = "↑↓ scroll for more" if self.overflows else None
        if self.awaits_words:
            subtitle = "type it below"
        elif self.screen.focused is not self:
            subtitle = "tab comes here" if self._draft and self._draft() else "waits for a pause in typing"
        if subtitle != self.border_subtitle:
            self.border_subtitle = subtitle

    def on_focus(self) -> None:
        self.restart_guard()

    def restart_guard(self) -> None:
        self._typed_over = self.awaits_words = False
        self._listen(False)
        self._start_listening()

    def on_blur(self) -> None:
        self.workers.cancel_node(self)
        self._listen(False)

    @work(exclusive=True)
    async def _start_listening(self) -> None:
        await wait_while_deaf()
        self._listen(True)

    def _listen(self, listening: bool) -> None:
        self._choices.listening = listening
        self.fit()
        self._choices.redraw()

    def on_key(self, event: events.Key) -> None:
        edits = self._draft is not None and (self._typed_over or event.key in ("backspace", "delete"))
        if not (edits or event.is_printable):
            return
        event.stop()
        keys = {choice.key: choice.id for choice in self._choices.choices}
        if event.character in keys and not self._typed_over:
            self.action_answer(keys[event.character])
        elif event.key == "space" and self.question.multiple and not self._typed_over:
            self._choose_current()
        else:
            # The rest of the word may be queued behind this key already.
            self._typed_over = True
            self._listen(False)
            self.post_message(self.TypedOver(event.key, event.character))

    def on_click(self, event: events.Click) -> None:
        if choice_id := event.style.meta.get("choice"):
            self.action_answer(choice_id)

    def action_answer(self, choice_id: str) -> None:
        if not self.listening:
            return
        if choice_id in (ticked := self._choices.ticked):
            ticked[choice_id] = not ticked[choice_id]
            self._choices.redraw()
        elif choice_id == _IN_WORDS:
            self._typed_over = self.awaits_words = True
            self._send(self.WordsWanted())
        else:
            self._send(self.Answered(choice_id))

    def _send(self, message: Message) -> None:
        self._listen(False)
        self.post_message(message)

    def action_confirm(self) -> None:
        if self.listening and (ticked := [id for id, is_ticked in self._choices.ticked.items() if is_ticked]):
            self._send(self.Answered(",".join(ticked)))
        else:
            self._choose_current()

    def _choose_current(self) -> None:
        if self._choices.current is not None:
            self.action_answer(self._choices.choices[self._choices.current].id)

    def action_move(self, step: int) -> None:
        if self.listening:
            current, total = self._choices.current, len(self._choices.choices)
            first = 0 if self.question.multiple else len(self.question.choices) - 1
            self._choices.current = first if current is None else (current + step) % total
            self._choices.redraw()

    def action_scroll_details(self, lines: int) -> None:
        self._details.scroll_relative(y=lines, animate=False)

    def action_start_of_details(self) -> None:
        self._details.scroll_home(animate=False)

    def action_end_of_details(self) -> None:
        self._details.scroll_end(animate=False)

    def action_page_details(self, pages: int) -> None:
        self.action_scroll_details(pages * max(self._details.size.height - 1, 1))
