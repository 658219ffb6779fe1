"""A searchable list with the details of its highlighted row."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.widgets import Input, OptionList

from hooks_core.domain.facts import Fact, HooksChanged
from hooks_core.support.errors import MatchaError
from matcha_tui.ui.extensions.parts.dialog import HooksDialog
from matcha_tui.ui.extensions.parts.rows import ListRow, RowList, RowVisual
from matcha_tui.ui.extensions.parts.sheet import Block, Sheet, marked
from matcha_tui.ui.widgets.wording import BROKEN, MUTED, text

Item = TypeVar("Item")
_SECONDS_BETWEEN_RELOADS = 0.2


class _Search(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "to the list")]


class Browser(Vertical, Generic[Item]):
    """Subclasses give the rows and describe an item."""

    FOLLOWS: ClassVar[tuple[type[Fact], ...]] = (HooksChanged,)
    """The facts after which the rows may be different."""
    ROW_ACTIONS: ClassVar[tuple[str, ...]] = ()
    """They are offered only while there are rows."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "search", key_display="/"),
        Binding("escape", "back", "back", key_display="esc"),
        Binding("down", "leave_search", show=False),
    ]
    SCOPED_CSS = False
    DEFAULT_CSS = """
    Browser {
        height: 1fr;
        #search { display: none; }
        &.-searching #search { display: block; }
        OptionList, OptionList:focus {
            width: 1fr;
            height: auto;
            max-height: 50%;
            background: transparent;
            background-tint: transparent;
            scrollbar-gutter: stable;
            scrollbar-size-horizontal: 0;
            text-wrap: nowrap;
            text-overflow: ellipsis;
            & > .option-list--option-highlighted {
                color: $foreground;
                background: $chosen-tint;
                text-style: $marked-style;
            }
        }
        Sheet { width: 1fr; border-top: solid $foreground 20%; }
        &.-reading OptionList, &.-empty OptionList { display: none; }
        &.-reading #panes Sheet, &.-empty #panes Sheet { border: none; padding: 0; }
    }
    .-wide Browser {
        #panes { layout: horizontal; }
        OptionList, OptionList:focus { height: 1fr; max-height: 100%; }
        Sheet { padding-left: 1; border-top: none; border-left: solid $foreground 20%; }
    }
    """

    def __init__(self, dialog: HooksDialog[Any]) -> None:
        super().__init__()
        self.dialog = dialog
        self.hooks = dialog.hooks
        self.shown: list[ListRow[Item]] = []
        self._rows: Sequence[ListRow[Item]] = ()
        self._folded: set[str] = set()
        self._described: str | None = None
        self._search = _Search(placeholder="Search", id="search", compact=True, select_on_focus=False)
        self._list = RowList(compact=True)
        self._list.auto_links = False
        self._details = Sheet()

    def rows(self) -> Sequence[ListRow[Item]]:
        raise NotImplementedError

    def describe(self, item: Item) -> Iterable[Block]:
        raise NotImplementedError

    def when_empty(self) -> Iterable[Block]:
        return ()

    def compose(self) -> ComposeResult:
        yield self._search
        yield Container(self._list, self._details, id="panes")

    def on_mount(self) -> None:
        self._follow()

    @work
    async def _follow(self) -> None:
        with self.hooks.bus.subscribe(*self.FOLLOWS) as facts:
            async for _ in facts:
                facts.take()
                if self.display:
                    self.reload()
                    await asyncio.sleep(_SECONDS_BETWEEN_RELOADS)

    @property
    def row(self) -> ListRow[Item] | None:
        return None if self._list.highlighted is None else self.shown[self._list.highlighted]

    @property
    def item(self) -> Item | None:
        return self.row.item if self.row else None

    def enter(self, highlight: str = "") -> None:
        """Bring the view up to date and give it the keyboard."""
        self.remove_class("-reading")
        self.reload(highlight)
        self._focus_rows()

    def reload(self, highlight: str = "") -> None:
        with self.dialog.reporting_errors():
            self._rows = self.rows()
        self._fill(highlight)

    def _fill(self, highlight: str = "") -> None:
        wanted = highlight or (self.row.key if self.row else "")
        position, offset = self._list.highlighted, self._list.scroll_y
        listed = list(self._listed(self._search.value.casefold().split()))
        self.shown = [row for row, _ in listed]
        self._list.set_options(RowVisual(prefix, row) for row, prefix in listed)
        self._list.scroll_y = offset
        if position is None:
            position = 1 if len(self.shown) > 1 and self.shown[0].children else 0
        self._list.highlighted = next((i for i, row in enumerate(self.shown) if row.key == wanted), position)
        self.set_class(not self.shown, "-empty")
        if self._list.has_focus or self._details.has_focus:
            self._focus_rows()
        self._show_details()

    def _listed(self, words: list[str]) -> Iterator[tuple[ListRow[Item], str]]:
        """The rows that a search for `words` and the folds leave, each with what goes before it."""

        def found(*rows: ListRow[Item]) -> bool:
            searched = " ".join(f"{row.line.plain} {row.keywords}" for row in rows).casefold()
            return all(word in searched for word in words)

        for row in self._rows:
            children = [child for child in row.children if not words or found(row, child)]
            if children:
                is_folded = row.key in self._folded and not words
                yield row, "▸ " if is_folded else "▾ "
                yield from ((child, "  ") for child in children if not is_folded)
            elif found(row):
                yield row, ""

    def _focus_rows(self) -> None:
        self.screen.set_focus(self._list if self.shown and not self.has_class("-reading") else self._details)

    @on(OptionList.OptionHighlighted)
    def _show_details(self) -> None:
        row = self.row
        try:
            if row:
                self._details.show(self.describe(row.item))
            else:
                self._details.show([text("Nothing matches.", MUTED)] if self._rows else self.when_empty())
        except MatchaError as error:
            self._details.show([marked(BROKEN, str(error))])
        if row and row.key != self._described:
            self._described = row.key
            self._details.scroll_home(animate=False, immediate=True)
        self.refresh_bindings()

    @on(OptionList.OptionSelected)
    def _open_row(self) -> None:
        if self.row and self.row.children:
            self._folded ^= {self.row.key}
            self._fill()
        else:
            self.add_class("-reading")
            self._focus_rows()

    @on(Input.Changed)
    def _narrow_down(self) -> None:
        self._list.highlighted = None
        self._fill()

    @on(Input.Submitted)
    def action_leave_search(self) -> None:
        self._focus_rows()

    def action_search(self) -> None:
        self.remove_class("-reading").add_class("-searching")
        self.screen.set_focus(self._search)

    def action_back(self) -> None:
        if self.has_class("-reading"):
            self.remove_class("-reading")
        else:
            self.remove_class("-searching")
            with self._search.prevent(Input.Changed):
                self._search.clear()
            self._fill()
        self._focus_rows()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "back":
            return self.has_class("-reading") or self.has_class("-searching")
        if action in self.ROW_ACTIONS:
            return bool(self.shown)
        return action != "search" or bool(self._rows)
