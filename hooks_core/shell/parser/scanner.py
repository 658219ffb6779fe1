"""A position in shell text, and a bound on the work spent there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

MAX_LENGTH = 1 << 20
_MAX_WORK = 8 * MAX_LENGTH
_WORK_PER_TOKEN = 100

Pattern = re.Pattern[bytes]


class ShellSyntaxError(Exception):
    """The shell would refuse the text here."""


class TooComplexError(Exception):
    """Reading the line would take too much time or memory."""


def token(pattern: str) -> Pattern:
    return re.compile(pattern.encode(), re.DOTALL)


BLANKS = token(r"(?:[ \t]++|\\\n)+(?:#[^\n]*+)?|#[^\n]*+")
"""What lies between words on one line, a comment included."""


class Scanner:
    def __init__(self, source: bytes) -> None:
        self.source, self.position, self.end = source, 0, len(source)
        self._line = source
        self._work = 0

    @property
    def is_in_line(self) -> bool:
        """Whether positions are the line's own, and not those of an unescaped copy of a part."""
        return self.source is self._line

    def peek(self, pattern: Pattern) -> re.Match[bytes] | None:
        return pattern.match(self.source, self.position, self.end)

    def take(self, pattern: Pattern) -> re.Match[bytes] | None:
        if found := pattern.match(self.source, self.position, self.end):
            self.spend(found.end() - self.position)
            self.position = found.end()
        return found

    def expect(self, pattern: Pattern) -> re.Match[bytes]:
        if found := self.take(pattern):
            return found
        raise ShellSyntaxError

    def text_since(self, start: int) -> str:
        self.spend(self.position - start)
        return self.source[start : self.position].decode(errors="replace")

    def spend(self, characters: int) -> None:
        self._work += _WORK_PER_TOKEN + characters
        if self._work > _MAX_WORK:
            raise TooComplexError

    @contextmanager
    def within(self, source: bytes, start: int, end: int) -> Iterator[None]:
        """Read another stretch of text, then go on from here."""
        here = self.source, self.position, self.end
        self.source, self.position, self.end = source, start, end
        try:
            yield
        finally:
            self.source, self.position, self.end = here
