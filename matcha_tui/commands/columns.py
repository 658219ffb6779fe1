"""Rows of text as aligned columns."""

from collections.abc import Iterable, Sequence

from hooks_core.support.text import visible


def columns(rows: Iterable[Sequence[str]]) -> str:
    """One line for each row."""
    cells = [[visible(" ".join(cell.split())) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
