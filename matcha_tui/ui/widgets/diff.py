"""The one diff view, for edits, hook changes, trust and versions."""

import re

from textual.content import Content, Span

from hooks_core.support.text import visible
from matcha_tui.ui.widgets.typeset import MUTED, folded

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_STYLES = {"+": "$text-success on $added-tint", "-": "$text-error on $removed-tint"}


def diff_content(diff: str, width: int) -> Content:
    """Unified hunks with line numbers and signs. Long lines fold, so that nothing is out of sight."""
    numbered = _numbered(visible(diff))
    digits = max((len(number) for number, _ in numbered), default=0)
    # Plain strings and spans, not a Content for each line: a diff may have many thousands.
    lines: list[str] = []
    spans: list[Span] = []
    start = 0
    for number, line in numbered:
        sign = line[:1]
        gutter = f"{number:>{digits}} {sign:<2}"
        for piece in folded(line[1:].expandtabs(4), width - len(gutter)):
            end = start + len(gutter) + len(piece)
            spans.append(Span(start, start + digits, MUTED))
            if sign in _STYLES:
                spans.append(Span(start + digits + 1, end, _STYLES[sign]))
            lines.append(gutter + piece)
            start, gutter = end + 1, " " * len(gutter)
    return Content("\n".join(lines), spans)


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
