"""Paths and globs as regular expressions, in the part of the syntax that Python and Seatbelt share."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile

INSIDE = "(/.*)?"
"""After a path's pattern: it, or anything in it."""
ANY_DEPTH = "/(.*/)?"
_MOST_LINKS = 40
_WILD = re.compile(r"[*?\[\\]")
_GLOB_PIECE = re.compile(r"\\(.)|(\*+)|(\?)|\[([!^]?)(\]?(?:\[:\w+:\]|[^\]])*)\]|(.)", re.DOTALL)
_CLASSES = {
    "digit": "0-9",
    "xdigit": "0-9a-f",
    "alpha": "a-z",
    "lower": "a-z",
    "upper": "a-z",
    "space": " \t",
}


@lru_cache(maxsize=4096)
def literal(text: str) -> str:
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text.rstrip("/"))


def any_of(patterns: Iterable[str]) -> str:
    return f"({'|'.join(patterns)})"


def any_path(paths: Iterable[str]) -> str:
    """Grouped by folder, which makes a long list quick to test."""
    folders: dict[str, list[str]] = {}
    for path in dict.fromkeys(paths):
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder, []).append(literal(name))
    return any_of(f"{literal(folder)}/{any_of(names)}" for folder, names in folders.items())


def split_glob(glob: str) -> tuple[str, str]:
    """Its leading plain names, and the pattern for the rest. Each is empty or starts with a slash."""
    parts = [part for part in glob.split("/") if part]
    plain = list(takewhile(lambda part: not _WILD.search(part), parts))
    rest = parts[len(plain) :]
    pattern = "".join("(/.*)?" if part == "**" else f"/{_GLOB_PIECE.sub(_piece, part)}" for part in rest)
    return "".join(f"/{part}" for part in plain), f"{pattern}/.+" if rest[-1:] == ["**"] else pattern


def _piece(found: re.Match[str]) -> str:
    escaped, stars, one, negated, members, other = found.groups()
    if stars or one:
        return "[^/]*" if stars else "[^/]"
    if not members:
        return literal(escaped or other or found[0])
    members = re.sub(r"\[:(\w+):\]", lambda name: _CLASSES.get(name[1], "0-9a-z"), members)
    pattern = f"[{'^/' if negated else ''}{re.sub(r'[][&~|]', _escaped, members)}]"
    try:
        re.compile(pattern)
    except re.error:  # such as [z-a]
        return literal(found[0])
    return pattern


def _escaped(found: re.Match[str]) -> str:
    return f"\\{found[0]}"


class LinkFollower:
    """Reads each link once, so one serves for one look at the disk."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[str, ...]] = {"": ("",)}

    def spellings(self, path: str, links: int = 0) -> tuple[str, ...]:
        """`path`, then what it becomes as each link on the way is followed. The last has no link."""
        if path not in self._known:
            folder, _, name = path.rpartition("/")
            found = [f"{above}/{name}" for above in self.spellings(folder, links)]
            if links < _MOST_LINKS and os.path.islink(found[-1]):
                target = os.path.normpath(os.path.join(found[-1], "..", os.readlink(found[-1])))
                found += self.spellings(target.rstrip("/"), links + 1)
            self._known[path] = tuple(found)
        return self._known[path]
