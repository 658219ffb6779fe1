"""Patterns in which only `*` is special."""

from fnmatch import fnmatchcase

from hooks_core.support.lazy_pattern import lazy_pattern

_LITERAL = lazy_pattern(r"\\(\*)|([?\[])")


def wildcard_matches(pattern: str, text: str) -> bool:
    r"""Whether all of `text` fits. `*` is any text, and `\*` a star."""
    if "*" not in pattern:
        return pattern == text
    return fnmatchcase(text, _LITERAL.sub(r"[\1\2]", pattern))
