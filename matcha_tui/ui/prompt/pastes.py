"""Text too long, or too strange, to edit in the box stands there as a short label."""

import re

from hooks_core.support.text import count, visible

_LABEL = re.compile(r"\[Pasted text #\d+: [\d,]+ \w+\]")


class Pastes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def condense(self, text: str, *, most_lines: int) -> str:
        """`text` itself, or its label."""
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        lines = text.removesuffix("\n").count("\n") + 1
        if lines <= most_lines and len(text) <= most_lines * 100 and visible(text) == text:
            return text
        size = count(lines, "line") if lines > 1 else count(len(text), "character")
        label = f"[Pasted text #{len(self._texts) + 1}: {size}]"
        self._texts[label] = text
        return label

    def expand(self, text: str) -> str:
        return _LABEL.sub(lambda label: self._texts.get(label[0], label[0]), text)

    def label_ending(self, text: str) -> str:
        """The label that `text` ends with, if any."""
        return next(filter(text.endswith, self._texts), "")
