"""Laying out styled text. Nothing here reads markup."""

from collections.abc import Callable, Iterable
from itertools import accumulate

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from textual.content import Content
from textual.events import Click
from textual.geometry import Size
from textual.selection import Selection
from textual.strip import Strip
from textual.style import Style
from textual.visual import Visual
from textual.widget import Widget

from matcha_tui.ui.widgets.lines import Lines

MUTED = "$muted-style"
NEWLINE = Content("\n")
_NARROWEST = 8
_KEY_NAMES = {"esc": "escape", "pgdn": "pagedown", "↑↓": "down", "←→": "right"}


def hanging(prefix: Content, body: Content, width: int, *, exact: bool = False) -> Content:
    """`body` beside `prefix`, its later lines indented to match. `exact` keeps every space."""
    room = max(width - prefix.cell_length, _NARROWEST)
    lines = (part for line in Lines(body) for part in _fitted(line.expand_tabs(4), room, exact))
    return prefix + Content("\n" + " " * prefix.cell_length).join(lines)


def _fitted(line: Content, width: int, exact: bool) -> list[Content]:
    if line.cell_length <= width:
        return [line]
    if exact:
        return line.divide(list(accumulate(map(len, folded(line.plain, width)[:-1]))))
    indent = min(len(line) - len(line.plain.lstrip(" ")), width // 2)
    return [Content(" " * indent) + part for part in line[indent:].wrap(width - indent)]


def folded(line: str, width: int) -> list[str]:
    """`line` in pieces that fit, with no character dropped. Only a long word is broken."""
    if cell_len(line) <= width:
        return [line]
    width, start = max(width, _NARROWEST), 0
    pieces: list[str] = []
    while start < len(line):
        part = line[start : start + 2 * width]
        piece = next(filter(None, chop_cells(part, width)), part)  # accents alone take no cell
        if line[start + len(piece) : start + len(piece) + 1].strip():
            piece = piece[: piece.rfind(" ", len(piece) * 3 // 4) + 1] or piece
        pieces.append(piece)
        start += len(piece)
    return pieces


def labelled_lines(pairs: Iterable[tuple[str, str]], width: int) -> Content:
    """Each value that is not empty, after its label. Long values wrap in their column."""
    return NEWLINE.join(
        hanging(Content.styled(f"{label:<10}", MUTED), Content(value), width)
        for label, value in pairs
        if value
    )


def flowed(parts: Iterable[Content], gap: str, width: int) -> Content:
    """`parts` side by side, on as many lines as they need."""
    lines: list[Content] = []
    for part in parts:
        if lines and lines[-1].cell_length + len(gap) + part.cell_length <= width:
            lines[-1] += gap + part
        else:
            lines += _fitted(part, max(width, _NARROWEST), exact=False)
    return NEWLINE.join(lines)


def key_hint(shown: str, action: str, key: str, *, enabled: bool = True) -> Content:
    """A key and what it does. A click on it presses `key`."""
    hint = Content.assemble((shown, "$text-primary" if enabled else MUTED), (f" {action}", MUTED))
    return hint.stylize(Style.from_meta({"key": key}))


def key_hints(hints: Iterable[tuple[str, str]], width: int) -> Content:
    """As many of the keys, with what they do, as fit on one line."""
    line = Content()
    for shown, action in hints:
        key = _KEY_NAMES.get(shown, shown.replace("^", "ctrl+"))
        longer = Content.assemble(line, "  " if line else "", key_hint(shown, action, key))
        if longer.cell_length <= width:
            line = longer
    return line


class Typeset(Widget):
    """A widget whose text depends on its width. Only the lines in sight are drawn, so it may be long."""

    DEFAULT_CSS = "Typeset { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(self, *, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.auto_links = False
        self._by_width: dict[int, Lines] = {}

    def typeset(self, width: int) -> Content:
        raise NotImplementedError

    def redraw(self) -> None:
        before, self._by_width = self._by_width, {}
        width = self.size.width
        # Laying out the screen is the costly part, and is needed only if the height changes.
        self.refresh(layout=width not in before or len(before[width]) != len(self.lines(width)))

    def lines(self, width: int) -> Lines | tuple[Content, ...]:
        if width not in self._by_width:
            # A layout asks by turns for the width with a scrollbar and without.
            near = {other: lines for other, lines in self._by_width.items() if abs(other - width) == 1}
            self._by_width = near | {width: Lines(self.typeset(width))}
        return self._by_width[width]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines(width))

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if not width or y >= len(lines := self.lines(width)):
            return Strip.blank(width, self.visual_style.rich_style)
        line = Visual.to_strips(self, lines[y], width, 1, self.visual_style, apply_selection=False)[0]
        if self.text_selection and (span := self.text_selection.get_span(y)):
            line = self._highlighted(line, *span)
        return line.apply_offsets(0, y)

    def _highlighted(self, line: Strip, start: int, end: int) -> Strip:
        start, end = cell_len(line.text[:start]), cell_len(line.text[: None if end == -1 else end])
        background = self.screen.get_component_rich_style("screen--selection").background_style
        selected = Strip(Segment.apply_style(line.crop(start, end), post_style=background))
        return Strip.join([line.crop(0, start), selected, line.crop(end)])

    def on_click(self, event: Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selection.extract("\n".join(line.plain.rstrip() for line in self.lines(self.size.width))), "\n"


class Paragraph(Typeset):
    """Shows what `lay_out` gives for its width."""

    def __init__(self, lay_out: Callable[[int], Content]) -> None:
        super().__init__()
        self._lay_out = lay_out

    def typeset(self, width: int) -> Content:
        return self._lay_out(width)
