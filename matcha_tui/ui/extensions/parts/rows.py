"""The rows of a list. Only those in sight are ever typeset."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.css.styles import RulesMap
from textual.strip import Strip
from textual.style import Style
from textual.visual import RenderOptions, Visual

from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.ui.extensions.parts.sheet import SIDEWAYS
from matcha_tui.ui.widgets.marked_list import MarkedList

Item_co = TypeVar("Item_co", covariant=True)


@lazy_dataclass(frozen=True)
class ListRow(Generic[Item_co]):
    key: str
    """The highlight stays with it when the list is rebuilt."""
    typeset: Callable[[], Content]
    item: Item_co
    keywords: str = ""
    """What a search finds it by, besides its line."""
    children: Sequence["ListRow[Item_co]"] = ()
    fitted: Callable[[int], Content] | None = None
    """Its line for a width, if the end is not the part to lose."""

    @cached_property
    def line(self) -> Content:
        return self.typeset()


class RowVisual(Visual):
    """OptionList measures every row. This one knows its size without being typeset."""

    def __init__(self, prefix: str, row: ListRow[object]) -> None:
        self.prefix = prefix
        self.row = row

    def get_optimal_width(self, rules: RulesMap, container_width: int) -> int:
        return container_width

    def get_height(self, rules: RulesMap, width: int) -> int:
        return 1

    def render_strips(
        self, width: int, height: int | None, style: Style, options: RenderOptions
    ) -> list[Strip]:
        line = self.row.fitted(width - len(self.prefix)) if self.row.fitted else self.row.line
        return (self.prefix + line).render_strips(width, height, style, options)


class RowList(MarkedList):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "select", "open")]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in SIDEWAYS
