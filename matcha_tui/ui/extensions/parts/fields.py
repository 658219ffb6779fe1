"""Labelled fields of one line each, and the dialog that holds them."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.reactive import reactive
from textual.widget import Widget
from textual.widgets import Static, TextArea

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import visible
from hooks_core.system import HookSystem
from matcha_tui.ui.extensions.parts.dialog import HooksDialog, Result
from matcha_tui.ui.extensions.parts.sheet import Block, Sheet
from matcha_tui.ui.widgets.line_keys import LINE_KEYS
from matcha_tui.ui.widgets.wording import MUTED, text

Word = TypeVar("Word", bound=str)


def neighbour(ring: Sequence[Word], current: Word, step: int) -> Word:
    return ring[(ring.index(current) + step) % len(ring)]


class Chooser(Widget, can_focus=True):
    """One of a few words."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "step(1)", "choose", key_display="←→"),
        Binding("space", "step(1)", show=False),
        Binding("left", "step(-1)", show=False),
    ]
    DEFAULT_CSS = "Chooser { width: 1fr; height: 1; text-wrap: nowrap; text-overflow: ellipsis; }"

    value = reactive("")

    @lazy_dataclass()
    class Changed(Message):
        chooser: "Chooser"

    def __init__(self, choices: Sequence[str], value: str = "") -> None:
        super().__init__()
        # A file may hold a value that is not on offer; opening the form must not change it.
        self._choices = list(dict.fromkeys([*choices, value or choices[0]]))
        self.set_reactive(Chooser.value, value or choices[0])

    def render(self) -> Content:
        return Content.assemble(("‹ ", MUTED), text(self.value), (" ›", MUTED))

    def action_step(self, step: int) -> None:
        self.value = neighbour(self._choices, self.value, step)
        self.post_message(self.Changed(self))

    def on_click(self) -> None:
        self.action_step(1)


class TextBox(TextArea):
    """Text that wraps, so that all of a long command is in sight."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "cursor_down", "field", key_display="↑↓"),
        Binding("ctrl+j,shift+enter", "new_line", show=False),
        *LINE_KEYS,
    ]
    DEFAULT_CSS = "TextBox { height: auto; max-height: 8; padding: 0; background: transparent; }"

    def __init__(self, value: str = "", hint: str = "") -> None:
        super().__init__(visible(value), placeholder=Content(hint), compact=True, highlight_cursor_line=False)
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    @property
    def value(self) -> str:
        return self.text

    def action_new_line(self) -> None:
        self.insert("\n")

    def action_cursor_up(self, select: bool = False) -> None:
        if self.navigator.is_first_wrapped_line(self.cursor_location):
            raise SkipAction
        super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if self.navigator.is_last_wrapped_line(self.cursor_location):
            raise SkipAction
        super().action_cursor_down(select)


class Field(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next", "field", key_display="↑↓"),
        Binding("up", "app.focus_previous", show=False),
    ]
    DEFAULT_CSS = """
    Field {
        height: auto;
        & > Static { width: 16; color: $text-muted; }
        & > Chooser, & > TextBox { background: $field-tint; }
        &.-current > Static { color: $text-primary; text-style: bold; }
        & > Chooser:focus, & > TextBox:focus { background: $chosen-field-tint; }
        & > Chooser:focus { text-style: $marked-style; }
        &.-wrong > Static { color: $text-error; }
    }
    """

    def __init__(self, label: str, control: Chooser | TextBox) -> None:
        super().__init__()
        self.label = label
        self.control = control
        self._caption = Static(Content(label))

    def compose(self) -> ComposeResult:
        yield self._caption
        yield self.control

    def on_descendant_focus(self) -> None:
        self.add_class("-current")

    def on_descendant_blur(self) -> None:
        self.remove_class("-current")

    def mark_wrong(self, wrong: bool) -> None:
        self.set_class(wrong, "-wrong")
        self._caption.update(Content(f"✗ {self.label}" if wrong else self.label))


class Form(HooksDialog[Result]):
    """A dialog of fields. Subclasses bind Enter with priority, or a text box would take it."""

    AUTO_FOCUS = "Chooser, TextBox"


class ResultsForm(Form[None]):
    """A few fields above `results`, which a subclass composes last."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "app.focus_previous", show=False)]
    DEFAULT_CSS = "ResultsForm Sheet { margin-top: 1; }"

    def __init__(self, hooks: HookSystem, title: str, introduction: Sequence[Block]) -> None:
        super().__init__(hooks, title)
        self.results = Sheet(introduction)
