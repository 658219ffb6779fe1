"""Finding files by name and lines by content. It blocks, so the tools run it in a thread."""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import regex

from hooks_core.domain.matching import MAX_LENGTH, MAX_REPEATS
from matcha_tui.agent.tools.base import ToolError
from matcha_tui.agent.tools.output import clip_line
from matcha_tui.agent.tools.textfile import read_text
from matcha_tui.agent.tools.walk import MATCH_SECONDS, PathTest, glob_test, walk

SEARCH_SECONDS = 30
_LINE_LIMIT = 300


@dataclass(frozen=True, slots=True)
class Hit:
    path: Path
    where: str = ""
    """`:12:the line`, for a match in the content."""


@dataclass
class Search:
    top: Path
    stopped: threading.Event
    deadline: float = field(default_factory=lambda: time.monotonic() + SEARCH_SECONDS)

    def files(self, pattern: str) -> Iterator[Hit]:
        return map(Hit, self._named(pattern))

    def lines(self, pattern: str, names: str) -> Iterator[Hit]:
        compiled = _compile(pattern)
        if not self.top.is_dir():
            yield from self._matches(compiled, self.top, read_text(self.top))
            return
        for path in self._named(names or "*"):
            try:
                text = read_text(path)
            except ToolError:  # binary, huge or unreadable
                continue
            yield from self._matches(compiled, path, text)

    def _named(self, pattern: str) -> Iterable[Path]:
        if not self.top.is_dir():
            raise ToolError(f"{self.top} {'is not a folder' if self.top.exists() else 'does not exist'}.")
        prefix = f"{self.top}/".replace("//", "/")
        wanted = _name_test(pattern, prefix)
        return (path for path in walk(self.top, self._check) if wanted(str(path)[len(prefix) :]))

    def _matches(self, pattern: "regex.Pattern[str]", path: Path, text: str) -> Iterator[Hit]:
        position, number = 0, 1
        while position < len(text):
            self._check()
            found = pattern.search(text, position, timeout=MATCH_SECONDS, concurrent=True)
            if not found or (start := text.rfind("\n", 0, found.start()) + 1) == len(text):
                return
            end = text.find("\n", found.start()) % (len(text) + 1)
            number += text.count("\n", position, start)
            yield Hit(path, f":{number}:{clip_line(text[start:end], _LINE_LIMIT)}")
            position, number = end + 1, number + 1

    def _check(self) -> None:
        if self.stopped.is_set() or time.monotonic() > self.deadline:
            raise TimeoutError


def _name_test(pattern: str, prefix: str) -> PathTest:
    if pattern.startswith((prefix, "./")):
        pattern = "/" + pattern.removeprefix(prefix).removeprefix("./")
    elif pattern.startswith(("/", "../", "~/")):
        raise ToolError(f"The glob {pattern} leads out of {prefix}. Put its folder in `path`.")
    try:
        wanted = glob_test(pattern.removeprefix("!")[:MAX_LENGTH], braces=True)
    except Exception as error:  # too many braces, among others; the library exports no error class
        raise ToolError(f"{pattern} is not a usable glob: {error}.") from None
    return (lambda path: not wanted(path)) if pattern.startswith("!") else wanted


def _compile(pattern: str) -> "regex.Pattern[str]":
    # The library unrolls counted repeats while compiling, where no timeout applies.
    repeats = math.prod(int(n[:9]) or 1 for n in regex.findall(r"(?<!\\)\{(\d+)", pattern))
    if len(pattern) > MAX_LENGTH or repeats > MAX_REPEATS:
        raise ToolError(f"The pattern must hold at most {MAX_LENGTH} characters and {MAX_REPEATS:,} repeats.")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except Exception as error:  # odd patterns also raise KeyError, RecursionError and others
        raise ToolError(f"{pattern} is not a valid regular expression: {error}.") from None
