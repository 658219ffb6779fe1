"""Markdown files that start with YAML between two `---` lines."""

import json
import re
from pathlib import Path
from typing import Any

from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import Json, one_line

MAX_VALUES = 10_000
MAX_CHARACTERS = 64_000
# The fast parser recurses in C, where deep nesting cannot be caught.
_SAFE_FOR_C = 4_000
_FRONT_MATTER = lazy_pattern(r"---[ \t]*\n((?:.*+\n)*?)---[ \t]*(?:\n|\Z)")
_UNQUOTED = lazy_pattern(r"^([\w-]+):[ \t]+(?![|>][-+\d]*[ \t]*$)(\S.*)$", re.MULTILINE)
_PLAIN_LINE = lazy_pattern(
    r'^([\w-]+): +(?:((?!(?i:null|yes|no|on|off) *$)[^\W\d][^#\n]*)|"([^"\\\n]*)" *)$', re.MULTILINE
)
_SWITCHES = {"true": True, "false": False}
_TABS = lazy_pattern(r"^\t+", re.MULTILINE)


def decode_markdown(data: bytes) -> str:
    """With Unix line endings. A byte that is not UTF-8 becomes U+FFFD."""
    if b"\0" in data:
        raise UnreadableFileError("It holds NUL bytes, as UTF-16 does. Save it as UTF-8.")
    text = data.decode(errors="replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".mdc")


def split_front_matter(text: str) -> tuple[str, str]:
    """The YAML, if there is any, and the text after it."""
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def misplaced_front_matter(text: str) -> str:
    """Why what looks like front matter is not read as such; empty if it is, or if there is none."""
    if _FRONT_MATTER.match(text) or not re.match(r"\s*---[ \t]*\n\s*[\w-]+:", text):
        return ""
    if text.startswith("---"):
        return "Its front matter has no closing --- line, so it is read as text."
    return "Its front matter is read as text, since --- must be the very first line."


def hooks_of_markdown(data: bytes) -> Json:
    """The hooks in a file's front matter, as a hook file would hold them."""
    return {"hooks": parse_front_matter(split_front_matter(decode_markdown(data))[0]).get("hooks") or {}}


def parse_front_matter(source: str) -> Json:
    """As in Claude Code, invalid YAML gets a second try, with odd values in quotes and tabs as spaces."""
    if not source.strip():
        return {}
    if len(source) > MAX_CHARACTERS:
        raise UnreadableFileError(f"Its front matter is longer than {MAX_CHARACTERS:,} characters.")
    if len(plain := _PLAIN_LINE.findall(source)) == source.count("\n") and source.endswith("\n"):
        # Most front matter is this simple, and importing the parser takes 20 ms.
        return {key: _SWITCHES.get(bare.strip(), bare.strip() or quoted) for key, bare, quoted in plain}
    try:
        fields = _parse(source)
    except UnreadableFileError:
        fields = _parse(_UNQUOTED.sub(_quoted, _TABS.sub(lambda tabs: "  " * len(tabs[0]), source)))
    if not isinstance(fields, dict | None):
        raise UnreadableFileError("Its front matter must be lines of `key: value`.")
    return dict(_as_json(fields or {}, [MAX_VALUES]))


def _quoted(line: re.Match[str]) -> str:
    try:
        _parse(line[0])
    except UnreadableFileError:
        return f"{line[1]}: {json.dumps(line[2].strip(), ensure_ascii=False)}"
    return line[0]


def _parse(source: str) -> Any:
    import yaml

    is_fast = yaml.__with_libyaml__ and len(source) < _SAFE_FOR_C
    try:
        return yaml.load(source, yaml.CSafeLoader if is_fast else yaml.SafeLoader)
    except Exception as error:  # bad dates and tags raise ValueError, KeyError and others
        mark = getattr(error, "problem_mark", None)
        line = f"line {mark.line + 2}: " if mark else ""
        why = one_line(str(getattr(error, "problem", None) or error))
        raise UnreadableFileError(f"{line}Its front matter is not valid YAML: {why}.") from None


def _as_json(value: Any, budget: list[int], depth: int = 0) -> Any:
    """YAML also has dates, keys that are not text, and aliases that can repeat without end."""
    budget[0] -= 1
    if budget[0] < 0 or depth > 50:
        raise UnreadableFileError(f"Its front matter nests too deep, or holds over {MAX_VALUES:,} values.")
    if isinstance(value, dict):
        return {str(key): _as_json(item, budget, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item, budget, depth + 1) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def items_of(value: object, separators: str = ",") -> tuple[str, ...]:
    """A list, or text that lists. A separator inside brackets, as in `Bash(a, b)` or `{a,b}`, is kept."""
    if isinstance(value, list):
        inside = separators.replace(" ", "")
        return tuple(item for each in value for item in items_of(each, inside))
    if value is None:
        return ()
    items, depth = [""], 0
    for character in str(value):
        depth = max(0, depth + (character in "({") - (character in ")}"))
        if depth == 0 and (character in separators or character == "\n"):
            items.append("")
        else:
            items[-1] += character
    return tuple(filter(None, map(str.strip, items)))
