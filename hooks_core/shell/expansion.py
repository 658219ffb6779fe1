"""What bash makes of a word: braces, `~`, variables, splitting and globs, as far as that can be known."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from hooks_core.shell.line import Word, WordPiece
from hooks_core.shell.parser.values import Values

MAX_WORDS = 2000
_MAX_CHARACTERS = 200_000
_BRACES = re.compile(
    r"(?<!\\)\{((?:[^{},\\]|\\.)*,(?:[^{}\\]|\\.)*|\d{1,4}\.\.\d{1,4}|\w\.\.\w)\}", re.DOTALL
)
_SPECIAL = re.compile(r"[\\*?\[\]{},\s]")
_GLOB = re.compile(r"(?<!\\)[*?\[]")
_FIELD = re.compile(r"(?:[^\s\\]|\\.?)+", re.DOTALL)
_ECHO = re.compile(r"(?:\$\(|`)\s*echo ++(?!-)(['\"]?)([\w./ -]*+)\1 *[)`]")
_ELEMENTS = re.compile(r"\$\{(\w+)\[(?:[@*]|(\d{1,4}))\]\}")
_WHICH = re.compile(r"(?:\$\(|`)\s*(?:which|command -v|type -[pP]) +([\w.-]+) *[)`]")
SEPARATOR = "\0"
"""Between the words that `$@` or an array holds."""


def expand(word: Word, variables: Mapping[str, str], folder: Path | None) -> list[Word]:
    """The words that it becomes. What is not known stays as written."""
    if not word.pieces:
        return [word]
    values = [_value(piece, variables) for piece in word.pieces]
    pattern = "".join(map(_as_pattern, word.pieces, values))
    if not (braced := _braced(pattern)):
        return [Word(word.text, known=False)]
    fields = [field for text in braced for field in _FIELD.findall(text)]
    if not fields and any(piece.kind.startswith("quoted") and "@" not in piece.text for piece in word.pieces):
        return [Word("")]
    if None in values:
        return [Word(_unescaped(field), known=False) for field in fields]
    return [found for field in fields for found in _globbed(field, folder)]


def value_of(word: Word, variables: Mapping[str, str]) -> str | None:
    """What an assignment stores, where nothing is split or globbed."""
    if word.elements:
        found = (each.text for element in word.elements for each in expand(element, variables, None))
        return SEPARATOR.join(islice(found, MAX_WORDS))
    if not word.pieces:
        return word.text if word.known else None
    values = [_unescaped(p.text) if p.kind == "bare" else _value(p, variables) for p in word.pieces]
    return None if None in values else "".join(map(str, values)).replace(SEPARATOR, " ")


def _value(piece: WordPiece, variables: Mapping[str, str]) -> str | None:
    kind, text = piece
    if kind in ("bare", "quoted"):
        return text
    if kind == "home":
        return variables.get("HOME")
    if text in ("$@", "${@}", "$*", "${*}"):
        return variables.get("@")
    if found := _ECHO.fullmatch(text):
        return " ".join(found[2].split())
    if found := _WHICH.fullmatch(text):
        return f"/usr/bin/{found[1]}"
    found = _ELEMENTS.fullmatch(text)
    value = Values(variables).of(f"${found[1]}" if found else text)
    if value is None or (found and not found[2]):
        return value
    return "".join(value.split(SEPARATOR)[int(found[2]) if found else 0 :][:1])


def _as_pattern(piece: WordPiece, value: str | None) -> str:
    """Text in which a backslash marks each character that quotes made plain."""
    if piece.kind == "bare":
        return piece.text
    if piece.kind == "expansion" and value is not None:
        return re.sub(r"[\\{},]", r"\\\g<0>", value).replace(SEPARATOR, " ")
    return _SPECIAL.sub(r"\\\g<0>", piece.text if value is None else value).replace(SEPARATOR, " ")


def _braced(pattern: str) -> list[str]:
    """Nothing, if it would be too much."""
    waiting, done = [pattern], []
    while waiting:
        text = waiting.pop()
        if found := "{" in text and _BRACES.search(text):
            waiting += [text[: found.start()] + each + text[found.end() :] for each in _choices(found[1])][
                ::-1
            ]
        else:
            done.append(text)
        if len(waiting) + len(done) > min(MAX_WORDS, _MAX_CHARACTERS // (len(pattern) + 1) + 1):
            return []
    return done


def _choices(inside: str) -> list[str]:
    if "," in inside:
        return re.split(r"(?<!\\),", inside)
    first, last = inside.split("..")
    read, write = (int, str) if f"{first}{last}".isdecimal() else (ord, chr)
    return [write(n) for n in range(min(read(first), read(last)), max(read(first), read(last)) + 1)]


def _globbed(field: str, folder: Path | None) -> list[Word]:
    if not _GLOB.search(field):
        return [Word(_unescaped(field))]
    if folder is None:
        return [Word(_unescaped(field), known=False)]
    names = sorted(islice(_matches(field, folder), MAX_WORDS))
    rest = [Word(_unescaped(field), known=not names)] if len(names) in (0, MAX_WORDS) else []
    return [*map(Word, names), *rest]


def _matches(field: str, folder: Path) -> Iterator[str]:
    import glob

    pattern = re.sub(r"\\(.)", lambda found: glob.escape(found[1]), field).replace("[^", "[!")
    try:
        yield from glob.iglob(pattern, root_dir=os.fspath(folder))  # noqa: PTH207
    except ValueError:  # a character that no path can hold
        return


def _unescaped(pattern: str) -> str:
    return re.sub(r"\\(.)", r"\1", pattern, flags=re.DOTALL)
