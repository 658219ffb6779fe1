"""The model's reply, as Markdown."""

import asyncio
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import work
from textual.geometry import Region, Size
from textual.selection import Selection
from textual.strip import Strip

from hooks_core.text import plain
from matcha_tui.ui.chat.entries import Answer
from matcha_tui.ui.chat.markdown import Palette, Rendering
from matcha_tui.ui.chat.rows import Row

_FRAME_SECONDS = 1 / 18
_QUICK = 4_000
"""Characters that can be laid out with no noticeable pause."""


class AnswerRow(Row[Answer]):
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

    _rendering: Rendering | None = None
    _base_style = Style()
    _catching_up = False

    def redraw(self) -> None:
        if self._rendering is None:
            self.refresh(layout=True)
        elif not self.entry.streaming and len(self.entry.text) - len(self._rendering.settled_text) < _QUICK:
            self._show(self._rendering.of(plain(self.entry.text)))
        elif not self._catching_up:
            self._catching_up = True
            self._catch_up()

    @work
    async def _catch_up(self) -> None:
        while (old := self._rendering) and old.text != (text := plain(self.entry.text)):
            new = await asyncio.to_thread(old.of, text)
            if self._rendering is old:
                self._show(new)
            await asyncio.sleep(_FRAME_SECONDS)
        self._catching_up = False

    def _show(self, rendering: Rendering) -> None:
        before, self._rendering = self._rendering, rendering
        self.refresh(layout=before is None or len(before.lines) != len(rendering.lines))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        if self._rendering and self._rendering.palette != self._palette():
            self._rendering = None

    def _palette(self) -> Palette:
        styles = {name: self.get_component_rich_style(f"answer--{name}") for name in Palette._fields}
        block = styles.pop("block").background_style
        return Palette(block=block, **{name: Style(color=style.color) for name, style in styles.items()})

    def _lines(self, width: int) -> tuple[Strip, ...]:
        if self._rendering is None or self._rendering.width != width:
            self._rendering = Rendering(width, self._palette()).of(plain(self.entry.text))
        return self._rendering.lines

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base_style = self.rich_style  # too slow to work out for each line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        lines = self._lines(width)
        line = lines[y] if y < len(lines) else Strip([])
        if self.text_selection and (span := self.text_selection.get_span(y)):
            line = self._highlighted(line, *span)
        return line.adjust_cell_length(width).apply_style(self._base_style).apply_offsets(0, y)

    def _highlighted(self, line: Strip, start: int, end: int) -> Strip:
        start, end = cell_len(line.text[:start]), cell_len(line.text[: None if end == -1 else end])
        background = self.screen.get_component_rich_style("screen--selection").background_style
        selected = Strip(Segment.apply_style(line.crop(start, end), post_style=background))
        return Strip.join([line.crop(0, start), selected, line.crop(end)])

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selection.extract("\n".join(line.text.rstrip() for line in self._lines(self.size.width))), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.refresh()
