"""Styled text and status marks. Every piece is literal: none is read as markup or escape codes."""

from datetime import datetime
from typing import NamedTuple

from textual.content import Content

from hooks_core.support.text import one_line, visible
from matcha_tui.ui.widgets import clock, typeset

MUTED = typeset.MUTED
GOOD = "$text-success"
WARNING = "$text-warning"
BAD = "$text-error"
ACCENT = "$text-accent"
SCOPE_NAMES = {"user": "Global", "project": "Project"}


class Mark(NamedTuple):
    """A status, as a glyph and a colour."""

    glyph: str
    style: str

    def before(self, words: str) -> Content:
        return text(f"{self.glyph} {words}", self.style)


ON = Mark("●", GOOD)
OFF = Mark("○", MUTED)
WAITING = Mark("◌", ACCENT)
DONE = Mark("✓", GOOD)
ATTENTION = Mark("!", WARNING)
BROKEN = Mark("✗", BAD)


def text(words: str, style: str = "") -> Content:
    return Content.styled(visible(words), style) if style else Content(visible(words))


def line(mark: Mark | None, *cells: tuple[str, str]) -> Content:
    """One row of a list, from (words, style) cells. Empty cells are left out."""
    shown = [(one_line(visible(words), 160), style) for words, style in cells if words]
    parts = [part for cell in ([mark] if mark else []) + shown for part in (cell, " ")]
    return Content.assemble(*parts[:-1])


def dotted(*parts: str) -> str:
    return " · ".join(part for part in parts if part)


def moment(seconds: float) -> str:
    """A time since the epoch on the local clock, with its date unless that is today."""
    then = datetime.fromtimestamp(seconds)
    is_today = then.date() == datetime.fromtimestamp(clock.now()).date()
    return then.strftime("%H:%M:%S" if is_today else "%b %d %H:%M")


def heading(title: str, size: int, style: str = "") -> Content:
    return line(None, (title, f"bold {style}".strip()), (f"({size:,})", MUTED))
