"""Gemini CLI fills in `$NAME`, `${NAME}` and `${NAME:-default}` in every string of its settings."""

import os
import re
from collections.abc import Mapping

from hooks_core.support.lazy_pattern import lazy_pattern

_VARIABLE = lazy_pattern(r"\$(?:(\w+)|\{(\w+)(?::-([^{}]*))?\})")
_QUOTING = lazy_pattern(r"""\\.|"(?:[^"\\]|\\.)*"|(?<!\S)#[^\n]*|('[^']*')""", re.DOTALL)
_PROVIDED = lazy_pattern(
    r"GEMINI_(PROJECT_DIR|CWD|SESSION_ID|PLANS_DIR)|CLAUDE_PROJECT_DIR|(extension|workspace)Path"
)


def expanded(text: str, provided: Mapping[str, str] | None = None) -> str:
    """A name that is not set, and has no default, stays as written."""
    known = {**os.environ, **(provided or {})}

    def value(found: re.Match[str]) -> str:
        name, default = found[1] or found[2], found[3]
        return known.get(name, found[0]) if default is None else known.get(name) or default

    return _VARIABLE.sub(value, text)


def with_quoted_variables_opened(command: str) -> str:
    """The shell fills in a command's, which keeps their values out of lists and logs.

    It would skip those in single quotes, so each is moved out: `'a $B'` becomes `'a '"$B"''`.
    """
    return _QUOTING.sub(lambda found: _VARIABLE.sub(_opened, found[1]) if found[1] else found[0], command)


def _opened(found: re.Match[str]) -> str:
    name, default = found[1] or found[2], found[3]
    has_value = default is not None or name in os.environ or _PROVIDED.fullmatch(name)
    return "'\"" + re.sub(r'(?!^)(["`$\\])', r"\\\1", found[0]) + "\"'" if has_value else found[0]
