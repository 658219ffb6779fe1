"""Patterns in which only `*` is special."""

import re
from fnmatch import fnmatchcase

_LITERAL = re.compile(r"\\(\*)|([?\[])")


def wildcard_matches(pattern: str, text: str) -> bool:
    r"""Whether all of `text` fits. `*` is any text, and `\*` a star."""
    if "*" not in pattern:
        return pattern == text
    return fnmatchcase(text, _LITERAL.sub(r"[\1\2]", pattern))
