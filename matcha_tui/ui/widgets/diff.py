"""The one diff view, for edits, hook changes, trust and versions."""

import re
from itertools import groupby

from textual.content import Content, Span

from hooks_core.support.text import visible
from matcha_tui.ui.widgets.code import LONGEST_HIGHLIGHTED, highlighted
from matcha_tui.ui.widgets.lines import Lines
from matcha_tui.ui.widgets.typeset import MUTED, folded

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_STYLES = {"+": ("$text-success", "on $added-tint"), "-": ("$text-error", "on $removed-tint")}


def diff_content(diff: str, width: int, file_name: str = "") -> Content:
    """Unified hunks with line numbers and signs. Long lines fold, so that nothing is out of sight."""
    numbered = [(number, line[:1] + line[1:].expandtabs(4)) for number, line in _numbered(visible(diff))]
    is_code = bool(file_name) and len(diff) <= LONGEST_HIGHLIGHTED
    colours = _colours([line for _, line in numbered], file_name) if is_code else {}
    digits = max((len(number) for number, _ in numbered), default=0)
    # Plain strings and spans, not a Content for each line: a diff may have many thousands.
    lines: list[str] = []
    spans: list[Span] = []
    start = 0
    for index, (number, line) in enumerate(numbered):
        sign, column = line[:1], 0
        gutter = f"{number:>{digits}} {sign:<2}"
        for piece in folded(line[1:], width - len(gutter)):
            end = start + len(gutter) + len(piece)
            spans.append(Span(start, start + digits, MUTED))
            if sign in _STYLES:
                colour, tint = _STYLES[sign]
                spans.append(Span(start + digits + 1, end, tint))
                spans.append(Span(start + digits + 1, start + len(gutter) if colours else end, colour))
            left = end - len(piece)
            for first, last, style in colours.get(index, ()):
                if (first := max(first - column, 0)) < (last := min(last - column, len(piece))):
                    spans.append(Span(left + first, left + last, style))
            column += len(piece)
            lines.append(gutter + piece)
            start, gutter = end + 1, " " * len(gutter)
    return Content("\n".join(lines), spans)


def _colours(lines: list[str], file_name: str) -> dict[int, list[Span]]:
    """By line. Each side of each hunk is read as one piece of code, since a string may span lines."""
    colours: dict[int, list[Span]] = {}
    for _, hunk in groupby(enumerate(lines), key=lambda pair: bool(pair[1])):
        numbered = list(hunk)
        for other_side in "+-":
            side = {index: line[1:] for index, line in numbered if line[:1] != other_side}
            code = Lines(highlighted("\n".join(side.values()), file_name))
            colours |= {index: list(line.spans) for index, line in zip(side, code, strict=False)}
    return colours if any(colours.values()) else {}


def diff_summary(diff: str) -> Content:
    added, removed = (len(re.findall(f"(?m)^[{sign}]", diff)) for sign in "+-")
    return Content.assemble((f"+{added}", "$text-success"), " ", (f"-{removed}", "$text-error"))


def _numbered(diff: str) -> list[tuple[str, str]]:
    """Each line, sign first, with its number: in the old file if it was removed, else in the new."""
    lines: list[tuple[str, str]] = []
    old = new = 1
    for line in diff.removesuffix("\n").split("\n"):
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            lines += [("⋮", "")] if lines else []
        elif line.startswith(("+", "-", " ")):
            lines.append((str(old if line[0] == "-" else new), line))
            old += line[0] != "+"
            new += line[0] != "-"
        else:
            lines.append(("", f" {line}"))
    return lines
