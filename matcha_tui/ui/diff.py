"""The one diff view, for edits, hook changes, trust and versions."""

import re

from textual.content import Content

from hooks_core.text import visible
from matcha_tui.ui.typeset import MUTED, NEWLINE, hanging

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_STYLES = {"+": "$text-success on $success 12%", "-": "$text-error on $error 12%"}


def diff_content(diff: str, width: int) -> Content:
    """Unified hunks with line numbers and signs. Long lines fold, so that nothing is out of sight."""
    numbered = _numbered(visible(diff))
    digits = max((len(number) for number, _ in numbered), default=0)
    return NEWLINE.join(
        hanging(
            Content.assemble((f"{number:>{digits}} ", MUTED), (f"{line[:1]:<2}", _STYLES.get(line[:1], ""))),
            Content.styled(line[1:], _STYLES.get(line[:1], "")),
            width,
            exact=True,
        )
        for number, line in numbered
    )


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
