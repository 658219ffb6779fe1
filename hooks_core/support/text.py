"""Bounding text and making it safe to show."""

import json
from collections.abc import Iterable
from typing import Any

from hooks_core.support.lazy_pattern import lazy_pattern

Json = dict[str, Any]

_ESCAPE_SEQUENCE = lazy_pattern(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[(-+].|[0-Z\\-~])"
)
# Controls, direction overrides and invisible characters can all hide part of a command.
_HIDDEN = lazy_pattern(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
_NOT_IN_PATHS = lazy_pattern("[\0\ud800-\udc7f\udd00-\udfff]")


def compact_json(value: object) -> str:
    """One line with no spaces, since hook scripts grep for `"key":"value"`."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)
    # A lone surrogate cannot be encoded, and its backslash form is a valid JSON escape.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def encodable(text: str) -> str:
    """`text` with any lone surrogate, which JSON can carry and UTF-8 cannot, replaced."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def is_path(text: str) -> bool:
    """Whether a file could have this name. JSON can carry characters that no path can."""
    return bool(text) and not _NOT_IN_PATHS.search(text)


def cut(text: str, limit: int) -> str:
    """The start of `text`, saying so if any is left out."""
    return text if len(text) <= limit else f"{text[:limit]}\n[cut: {len(text) - limit:,} more characters]"


def tail(text: str, limit: int) -> str:
    """The end of `text`, saying so if any is left out."""
    return text if len(text) <= limit else f"[cut: {len(text) - limit:,} earlier characters]\n{text[-limit:]}"


def visible(text: str) -> str:
    """`text` with every control character spelled out, for whatever a person approves."""
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def plain(text: str) -> str:
    """Program output with its colour and cursor codes removed, and other controls spelled out."""
    return visible(_ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str, limit: int = 80) -> str:
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = 8) -> str:
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if len(every) > most else "")


def unified_diff(before: str, after: str, context: int = 3) -> str:
    """Hunks only, with no file header; empty if the texts are equal."""
    from hooks_core.support.diffing import hunk_lines

    return "\n".join(hunk_lines(split_lines(before), split_lines(after), context))


def split_lines(text: str) -> list[str]:
    # Not splitlines: it would swallow a carriage return or form feed that the reader must see.
    return text.removesuffix("\n").split("\n") if text else []
