"""The model's reply, as Markdown."""

import asyncio
from dataclasses import replace
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import work
from textual.geometry import Region
from textual.strip import Strip

from hooks_core.support.text import plain
from matcha_tui.ui.chat.entries import ReplyEntry
from matcha_tui.ui.chat.markdown import Palette, Rendering
from matcha_tui.ui.chat.rows import ChatRow, ViewState
from matcha_tui.ui.widgets.typeset import folded

_FRAME_SECONDS = 1 / 18
_QUICK = 4_000
"""Characters that can be laid out with no noticeable pause."""


class AnswerRow(ChatRow[ReplyEntry]):
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"answer--{name}" for name in Palette._fields}
    DEFAULT_CSS = """
    AnswerRow {
        & > .answer--primary { color: $text-primary; }
        & > .answer--secondary { color: $text-secondary; }
        & > .answer--accent { color: $text-accent; }
        & > .answer--number { color: $text-warning; }
        & > .answer--muted { color: $foreground-muted; }
        & > .answer--added { color: $text-success; }
        & > .answer--removed { color: $text-error; }
        & > .answer--block { background: $surface; }
    }
    """

    def __init__(self, entry: ReplyEntry, view: ViewState) -> None:
        super().__init__(entry, view)
        self._rendering: Rendering | None = None
        self._catching_up = False
        self._drawn: dict[int, tuple[Strip, Strip]] = {}

    def redraw(self) -> None:
        if self._rendering is None:
            self.refresh(layout=True)
        elif not self._catching_up:
            self._catching_up = True
            self._catch_up()

    @work
    async def _catch_up(self) -> None:
        while (old := self._rendering) and old.text != (text := plain(self.entry.text)):
            is_quick = len(text) - len(old.settled_text) < _QUICK
            new = old.of(text) if is_quick else await asyncio.to_thread(old.of, text)
            if self._rendering is old:
                self._show(new)
            await asyncio.sleep(_FRAME_SECONDS)
        self._catching_up = False

    def _show(self, rendering: Rendering) -> None:
        before, self._rendering = self._rendering, rendering
        self.refresh(layout=before is None or len(before.lines) != len(rendering.lines))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn = {}
        if self._rendering and self._rendering.palette != self._palette():
            self._rendering = None

    def _palette(self) -> Palette:
        styles = {name: self.get_component_rich_style(f"answer--{name}") for name in Palette._fields}
        block = styles.pop("block").background_style
        return Palette(block=block, **{name: Style(color=style.color) for name, style in styles.items()})

    def _strips(self, width: int) -> tuple[Strip, ...]:
        if self._rendering is None or self._rendering.width != width:
            empty, text = Rendering(width, self._palette()), plain(self.entry.text)
            if len(text) < _QUICK:
                self._rendering = empty.of(text)
            else:
                # Its source stands in, until a thread has laid it out.
                pieces = (piece for line in text.expandtabs(4).split("\n") for piece in folded(line, width))
                self._rendering = replace(empty, lines=tuple(Strip([Segment(piece)]) for piece in pieces))
                self.redraw()
        return self._rendering.lines

    def line_count(self, width: int) -> int:
        return len(self._strips(width))

    def strip_at(self, y: int, width: int) -> Strip:
        return self._strips(width)[y].apply_style(self.visual_style.rich_style)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual would redo every line whenever the reply grows by one, so finished lines are kept here."""
        strips, selected = self._strips(self.size.width), self.text_selection
        if selected or crop != Region(0, crop.y, self.size.width, min(crop.height, len(strips) - crop.y)):
            return super().render_lines(crop)
        before, self._drawn = self._drawn, {}
        for y in crop.line_range:
            is_same = y in before and before[y][0] is strips[y]
            drawn = before[y][1] if is_same else super().render_lines(Region(0, y, crop.width, 1))[0]
            self._drawn[y] = (strips[y], drawn)
        return [drawn for _, drawn in self._drawn.values()]

    def plain_lines(self, width: int) -> list[str]:
        return [line.text.rstrip() for line in self._strips(width)]
