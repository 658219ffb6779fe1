"""Turning a settings or hook file into a document."""

import json
import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import Json

MAX_BYTES = 5_000_000
MAX_DEPTH = 100

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = lazy_pattern(rf"{_STRING}|(//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMA = lazy_pattern(rf"{_STRING}|(,)(?=\s*+[\]}}])")
_TOO_DEEP = f"It is nested more than {MAX_DEPTH} levels deep. Flatten it."
_FIXES = {
    "Expecting ',' delimiter": "A comma or a closing bracket is missing, or a quote inside text needs a \\",
    "Expecting ':' delimiter": "A colon is missing after the key",
    "Expecting property name": "A key in straight double quotes belongs here",
    "Expecting value": "A value belongs here; text needs straight double quotes",
    "Invalid \\": "A backslash inside text must be doubled",
    "Invalid control character": "Text must close its quote on the same line; write \\n or \\t inside it",
    "Unterminated string": "A closing quote is missing",
    "Extra data": "There is more text after the closing bracket. Remove it",
}


def read_document(path: Path) -> Json:
    return parse_document(read_bytes(path), path.suffix)


def read_bytes(path: Path) -> bytes:
    """The file's bytes. FileNotFoundError means that nothing is there."""
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        with open(path, "rb", 0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            if not stat.S_ISREG((found := os.fstat(file.fileno())).st_mode):
                raise UnreadableFileError("It is not a regular file. Replace it with one.")
            # Asking for the limit would allocate all of it, for each of hundreds of small files.
            data = file.readall() if 0 < found.st_size <= MAX_BYTES else file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(path) from None
    except OSError as error:
        raise UnreadableFileError(f"It cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise UnreadableFileError("It is larger than 5 MB, the limit. Split it, or move text into scripts.")
    return data


def parse_document(
    data: bytes, suffix: str = ".json", on_repeat: Callable[[str], None] | None = None
) -> Json:
    """Parse TOML, or JSON with comments and trailing commas. `on_repeat` hears of a key given twice."""
    text = decode_text(data)
    try:
        document = _parse_toml(text) if suffix.lower() == ".toml" else _parse_json(text, on_repeat)
    except RecursionError:
        raise UnreadableFileError(_TOO_DEEP) from None
    if not isinstance(document, dict):
        raise UnreadableFileError('It must hold one object, such as {"hooks": {...}}.')
    _check_depth(document)
    return document


def has_comments(data: bytes) -> bool:
    return any(found[1] for found in _COMMENT.finditer(decode_text(data)))


def without_comments(text: str, *, keep_commas: bool = False) -> str:
    """Comments and trailing commas become spaces, so every position, line and column stays as it is."""
    text = _COMMENT.sub(_blank, text)
    return text if keep_commas else _TRAILING_COMMA.sub(_blank, text)


def decode_text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableFileError(f"line {line}: The text is not UTF-8. Save the file as UTF-8.") from None


def _parse_toml(text: str) -> Json:
    import tomllib

    try:
        return tomllib.loads(text)
    except ValueError as error:
        why = str(error).replace("at end of document", f"at line {len(text.splitlines())}")
        raise UnreadableFileError(f"It is not valid TOML: {why}.") from None


def _parse_json(text: str, on_repeat: Callable[[str], None] | None) -> Any:
    def build(pairs: list[tuple[str, Any]]) -> Json:
        built = dict(pairs)
        if on_repeat and len(built) < len(pairs):
            for key in {key: None for key, value in pairs if value != built[key]}:
                on_repeat(key)
        return built

    with suppress(ValueError):  # most files are plain JSON, and blanking a large one is slow
        return json.loads(text, object_pairs_hook=build)
    strict = without_comments(text)
    try:
        return json.loads(strict, object_pairs_hook=build) if strict.strip() else {}
    except json.JSONDecodeError as error:
        raise UnreadableFileError(f"line {error.lineno}, column {error.colno}: {_fix_for(error)}.") from None
    except ValueError:
        raise UnreadableFileError("It holds a number with too many digits.") from None


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0]


def _fix_for(error: json.JSONDecodeError) -> str:
    if not (rest := error.doc[error.pos :].strip(" \t\r\n")):
        return "The JSON ends too early. Close its brackets"
    if not rest[0].isascii() or rest[0] == "\0":
        return f"The character {rest[0]!r} is not JSON. Use straight quotes and plain spaces, in UTF-8"
    return next((fix for start, fix in _FIXES.items() if error.msg.startswith(start)), error.msg)


def _check_depth(document: Json) -> None:
    level: list[Any] = [document]
    for _ in range(MAX_DEPTH):
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return
    raise UnreadableFileError(_TOO_DEEP)


def object_at(document: Any, *keys: str) -> Json:
    """The object at `keys`; empty if there is none."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def with_texts(value: Any, change: Callable[[str], Any]) -> Any:
    """A copy with `change` applied to each text in it, at any depth."""
    if isinstance(value, dict):
        return {key: with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
