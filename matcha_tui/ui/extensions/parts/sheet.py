"""Paragraphs of details, drawn by one widget however many there are."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import ClassVar

from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content

from hooks_core.domain.questions import Section
from hooks_core.support.text import visible
from matcha_tui.ui.cards.sections import section_content
from matcha_tui.ui.widgets.lines import Lines
from matcha_tui.ui.widgets.typeset import NEWLINE, Paragraph, hanging, labelled_lines
from matcha_tui.ui.widgets.wording import Mark, text

Block = Content | Callable[[int], Content]
"""A paragraph, or what lays one out for a width."""

SIDEWAYS = ("scroll_left", "scroll_right")
"""Nothing here scrolls that way, so the left and right keys are the screen's."""


def _laid_out(blocks: Iterable[Block], width: int) -> list[Content]:
    laid = (
        hanging(Content(), block, width) if isinstance(block, Content) else block(width) for block in blocks
    )
    return [content for content in laid if content]


def stacked(*blocks: Block) -> Block:
    """Blocks with no blank line between them."""
    return lambda width: NEWLINE.join(_laid_out(blocks, width))


def marked(mark: Mark, words: str) -> Block:
    return lambda width: hanging(mark.before(""), text(words, mark.style), width)


def indented(block: Block) -> Block:
    return lambda width: Lines(NEWLINE.join(_laid_out([block], width - 2))).indented(2)


def labelled(*pairs: tuple[str, str]) -> Block:
    return partial(labelled_lines, [(label, visible(value)) for label, value in pairs])


def section(content: Section) -> Block:
    return partial(section_content, content)


class Sheet(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("down", "scroll_down", "scroll", key_display="↑↓")]
    DEFAULT_CSS = "Sheet { scrollbar-gutter: stable; }"

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self._blocks = tuple(blocks)
        self._text = Paragraph(lambda width: Content("\n\n").join(_laid_out(self._blocks, width)))
        super().__init__(self._text)

    def show(self, blocks: Iterable[Block]) -> None:
        self._blocks = tuple(blocks)
        self._text.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "scroll_down":
            return self.max_scroll_y > 0
        return action not in SIDEWAYS

    def action_scroll_up(self) -> None:
        if self.scroll_y == 0:
            raise SkipAction  # in a form, the key then goes back to the fields
        super().action_scroll_up()

    def watch_show_vertical_scrollbar(self) -> None:
        self.refresh_bindings()
