"""Choosing one thing from a list, by arrows or by typing."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, OptionList

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import one_line, visible
from matcha_tui.ui.extensions.parts.dialog import Dialog
from matcha_tui.ui.widgets.marked_list import MarkedList
from matcha_tui.ui.widgets.typeset import MUTED
from matcha_tui.ui.widgets.wording import OFF

_AHEAD = 60


@lazy_dataclass(frozen=True)
class Pick:
    value: str
    label: str
    note: str = ""


class _Filter(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "choose")]


class Picker(Dialog[str]):
    """Dismissed with the chosen value, or with None."""

    DEFAULT_CSS = """
    Picker {
        #frame { width: 100%; max-width: 90; height: auto; }
        Input { margin-bottom: 1; background: $surface; }
        OptionList, OptionList:focus {
            height: auto;
            max-height: 55vh;
            margin-bottom: 1;
            padding: 0;
            border: none;
            background: transparent;
            text-wrap: nowrap;
            text-overflow: ellipsis;
            & > .option-list--option-highlighted {
                color: $text;
                background: $chosen-tint;
                text-style: bold $marked-style;
            }
        }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move('cursor_up')", "move", key_display="↑↓", priority=True),
        Binding("down", "move('cursor_down')", show=False),
        Binding("pageup", "move('page_up')", show=False),
        Binding("pagedown", "move('page_down')", show=False),
    ]

    def __init__(
        self,
        title: str,
        picks: Sequence[Pick],
        *,
        current: str | None = None,
        hint: str = "Type to search",
        other: Callable[[str], Pick | None] = lambda typed: None,
        preview: Callable[[str], None] = lambda value: None,
    ) -> None:
        """`other` may make a pick of what was typed; `preview` is told of each value that is passed over."""
        super().__init__(title)
        self._picks, self._current, self._other, self._preview = picks, current, other, preview
        self._shown: list[Pick] = []
        self._column = 0
        self._search = _Filter(placeholder=hint, compact=True)
        self._list = MarkedList()
        self._list.can_focus = False

    def compose_body(self) -> ComposeResult:
        yield from (self._search, self._list)

    def on_mount(self) -> None:
        self._fill()

    @on(Input.Changed)
    def _fill(self) -> None:
        typed = self._search.value.strip()
        words = typed.lower().split()
        self._shown = [pick for pick in self._picks if all(word in pick.label.lower() for word in words)]
        if (other := self._other(typed)) and all(pick.value != other.value for pick in self._shown):
            self._shown.insert(0, other)
        widest = max(min(self.app.size.width, 90) - 36, 30)
        self._column = min(max((len(pick.label) for pick in self._shown), default=0), widest)
        values = [pick.value for pick in self._shown]
        start = values.index(self._current) if self._current in values and not typed else 0
        self._list.clear_options()
        self._list_up_to(start)
        self._list.highlighted = start
        self.report(None if self._shown else "Nothing matches.", OFF)

    def _list_up_to(self, index: int) -> None:
        """Rows are made as the cursor nears them: Textual measures every one that it is given."""
        if (listed := self._list.option_count) < min(index + _AHEAD, len(self._shown)):
            self._list.add_options(map(self._line, self._shown[listed : index + 2 * _AHEAD]))

    def _line(self, pick: Pick) -> Content:
        label = Content(one_line(visible(pick.label), 200)).truncate(self._column, ellipsis=True, pad=True)
        mark = ("● " if pick.value == self._current else "  ", "$text-primary")
        return Content.assemble(mark, label, (f"  {visible(pick.note)}", MUTED))

    def on_option_list_option_highlighted(self, message: OptionList.OptionHighlighted) -> None:
        if self.is_active and message.option_index < len(self._shown):
            self._list_up_to(message.option_index)
            self._preview(self._shown[message.option_index].value)

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def _choose(self) -> None:
        if self._shown:
            self.finish(self._shown[self._list.highlighted or 0].value)
