"""The model's reply, as Markdown."""

import asyncio

from textual import work
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip

from hooks_core.support.text import plain
from matcha_tui.ui.chat.entries import ReplyEntry
from matcha_tui.ui.chat.rows import ChatRow, ViewState
from matcha_tui.ui.widgets.markdown import Rendering
from matcha_tui.ui.widgets.typeset import folded

_FRAME_SECONDS = 1 / 18
_QUICK = 4_000
"""Characters that can be laid out with no noticeable pause."""


class AnswerRow(ChatRow[ReplyEntry]):
    def __init__(self, entry: ReplyEntry, view: ViewState) -> None:
        super().__init__(entry, view)
        self._rendering: Rendering | None = None
        self._catching_up = False
        self._drawn: dict[int, tuple[Content, Strip]] = {}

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
                self._rendering = new
                self.refresh(layout=len(old.lines) != len(new.lines))
            await asyncio.sleep(_FRAME_SECONDS)
        self._catching_up = False

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn = {}

    def lines(self, width: int) -> tuple[Content, ...]:
        if self._rendering is None or self._rendering.width != width:
            text = plain(self.entry.text)
            if len(text) < _QUICK:
                self._rendering = Rendering(width).of(text)
            else:
                # Its source stands in, until a thread has laid it out.
                pieces = (piece for line in text.expandtabs(4).split("\n") for piece in folded(line, width))
                self._rendering = Rendering(width, lines=tuple(map(Content, pieces)))
                self.redraw()
        return self._rendering.lines

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual would redo every line whenever the reply grows by one, so finished lines are kept here."""
        lines, selected = self.lines(self.size.width), self.text_selection
        if selected or crop != Region(0, crop.y, self.size.width, min(crop.height, len(lines) - crop.y)):
            return super().render_lines(crop)
        before, self._drawn = self._drawn, {}
        for y in crop.line_range:
            is_same = y in before and before[y][0] is lines[y]
            drawn = before[y][1] if is_same else super().render_lines(Region(0, y, crop.width, 1))[0]
            self._drawn[y] = (lines[y], drawn)
        return [drawn for _, drawn in self._drawn.values()]
