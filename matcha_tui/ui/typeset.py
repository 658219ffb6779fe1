"""Laying out styled text. Nothing here reads markup."""

from collections.abc import Iterable

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

MUTED = "$foreground-muted"
NEWLINE = Content("\n")


def hanging(prefix: Content, body: Content, width: int | None, *, exact: bool = False) -> Content:
    """`body` beside `prefix`, its later lines indented to match. `exact` folds rather than wraps words."""
    lines = body.expand_tabs(4).split(allow_blank=True)
    if width is not None:
        room = max(width - prefix.cell_length, 8)
        lines = [part for line in lines for part in _fitted(line, room, exact)]
    return prefix + Content("\n" + " " * prefix.cell_length).join(lines)


def _fitted(line: Content, width: int, exact: bool) -> list[Content]:
    if line.cell_length <= width:
        return [line]
    if exact:
        return line.fold(width)
    indent = min(len(line) - len(line.plain.lstrip(" ")), width // 2)
    return [Content(" " * indent) + part for part in line[indent:].wrap(width - indent)]


def key_hints(hints: Iterable[tuple[str, str]], width: int) -> Content:
    """As many of the keys, with what they do, as fit on one line."""
    line = Content()
    for key, action in hints:
        longer = Content.assemble(line, "  " if line else "", (key, "$text-primary"), (f" {action}", MUTED))
        if longer.cell_length <= width:
            line = longer
    return line


class Typeset(Widget):
    """A widget whose text depends on the width that it is given."""

    DEFAULT_CSS = "Typeset { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }"

    _typeset: tuple[int, Content] | None = None

    def typeset(self, width: int) -> Content:
        raise NotImplementedError

    def redraw(self) -> None:
        before, self._typeset = self._typeset, None
        # Laying out the screen is the costly part, and is needed only if the height changes.
        self.refresh(layout=before is None or _height(before[1]) != _height(self._content(before[0])))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return _height(self._content(width))

    def render(self) -> Content:
        return self._content(self.size.width)

    def _content(self, width: int) -> Content:
        if self._typeset is None or self._typeset[0] != width:
            self._typeset = (width, self.typeset(width))
        return self._typeset[1]


def _height(content: Content) -> int:
    return content.plain.count("\n") + 1 if content else 0
