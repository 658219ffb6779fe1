"""Matchers: which tools, sources or agents a hook is for."""

import math
import re
from enum import StrEnum, auto
from functools import lru_cache
from typing import TYPE_CHECKING

from hooks_core.support.lazy_pattern import lazy_pattern

if TYPE_CHECKING:
    import regex

MAX_LENGTH = 4096
MAX_REPEATS = 10_000
SEARCH_SECONDS = 0.05

# What JavaScript and Rust spell in a way that Python does not take.
_FOREIGN_SYNTAX = lazy_pattern(
    r"\\k<(\w+)>|\\[ux]\{([0-9A-Fa-f]{1,6})\}|\\c([A-Za-z])|\\.|(\[\^\])", re.DOTALL
)


class MatchStyle(StrEnum):
    LIST_OR_REGEX = auto()
    """Plain names split on `|` or `,` match exactly; anything else is an unanchored regex."""
    BARS_OR_REGEX = auto()
    """The same, but only `|` splits, and a space or hyphen makes it a regex."""
    REGEX = auto()
    EXACT = auto()


class MatcherError(ValueError):
    """A matcher cannot be compiled, or took too long."""


def plain_names(matcher: str, style: MatchStyle) -> list[str] | None:
    """The names that `matcher` lists, or None if it is a regex."""
    if style is MatchStyle.EXACT:
        return [matcher]
    if style is MatchStyle.LIST_OR_REGEX and re.fullmatch(r"[\w ,|-]+", matcher):
        return [name.strip() for name in re.split("[,|]", matcher) if name.strip()]
    if style is MatchStyle.BARS_OR_REGEX and re.fullmatch(r"[A-Za-z0-9_|]+", matcher):
        return matcher.split("|")
    return None


def watched_names(matcher: str) -> list[str]:
    """At FileChanged the matcher also names the files to watch, as in `.env|package.json`."""
    return (
        [] if matches_all(matcher) else [name.strip("^$ ").replace("\\", "") for name in matcher.split("|")]
    )


def matches_all(matcher: str) -> bool:
    return matcher.strip() in ("", "*")


def validate(matcher: str, style: MatchStyle = MatchStyle.LIST_OR_REGEX) -> None:
    if not matches_all(matcher) and plain_names(matcher, style) is None:
        compile_matcher(matcher)


def matches(matcher: str, style: MatchStyle, subjects: tuple[str, ...]) -> bool:
    # Tool names repeat all day, so remember them; a command's text does not.
    search = _remembered if len(subjects[0] if subjects else "") < 100 else _search
    if (found := search(matcher, style, subjects)) is None:
        raise MatcherError(f"The matcher {matcher} took too long to test. Simplify its repeats.")
    return found


def _search(matcher: str, style: MatchStyle, subjects: tuple[str, ...]) -> bool | None:
    if matches_all(matcher):
        return True
    if (names := plain_names(matcher, style)) is not None:
        return any(subject in names for subject in subjects)
    try:
        return any(compile_matcher(matcher).search(subject, timeout=SEARCH_SECONDS) for subject in subjects)
    except (TimeoutError, MemoryError):
        return None


_remembered = lru_cache(maxsize=16384)(_search)


@lru_cache(maxsize=4096)
def compile_matcher(matcher: str) -> "regex.Pattern[str]":
    import regex

    if len(matcher) > MAX_LENGTH:
        raise MatcherError(f"The matcher must hold at most {MAX_LENGTH} characters.")
    # The library unrolls counted repeats while compiling, where no timeout applies.
    if math.prod(int(n) or 1 for n in re.findall(r"(?<!\\[ux])\{(\d+)", matcher)) > MAX_REPEATS:
        raise MatcherError(f"The matcher {matcher} repeats more than {MAX_REPEATS:,} times. Use + or *.")
    try:
        return regex.compile(_FOREIGN_SYNTAX.sub(_translate, matcher))
    except Exception as error:  # odd patterns also raise KeyError, RecursionError and others
        raise MatcherError(f"The matcher {matcher} is not a valid regular expression: {error}.") from None


def _translate(found: re.Match[str]) -> str:
    group, code_point, control, anything = found.groups()
    if group:
        return f"(?P={group})"
    if code_point:
        return f"\\U{int(code_point, 16):08x}"
    if control:
        return f"\\x{ord(control) % 32:02x}"
    return r"[\s\S]" if anything else found[0]
