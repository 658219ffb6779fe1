"""Long styled text, a line at a time. `Content.split` takes a third of a second for 10,000 lines."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from textual.content import Content, Span


class Lines:
    """The lines of a text, each styled only when it is asked for."""

    def __init__(self, content: Content) -> None:
        self.plain = content.plain.split("\n") if content else []
        self._content = content
        self._starts = [0, *accumulate(len(line) + 1 for line in self.plain)]

    def __len__(self) -> int:
        return len(self.plain)

    def __iter__(self) -> Iterator[Content]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, y: int) -> Content:
        text, left = self.plain[y], self._starts[y]
        spans = [
            Span(max(start - left, 0), min(end - left, len(text)), style)
            for start, end, style in self._spans[y]
        ]
        return Content(text, [span for span in spans if span.start < span.end])

    @cached_property
    def _spans(self) -> list[list[Span]]:
        by_line: list[list[Span]] = [[] for _ in self._starts]
        for span in self._content.spans:
            for y in range(self._line_of(span.start), bisect_left(self._starts, span.end)):
                by_line[y].append(span)
        return by_line

    def _line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def indented(self, columns: int) -> Content:
        def moved(offset: int) -> int:
            return offset + columns * (self._line_of(offset) + 1)

        return Content(
            "\n".join(" " * columns + line for line in self.plain),
            [Span(moved(start), moved(end), style) for start, end, style in self._content.spans],
        )
