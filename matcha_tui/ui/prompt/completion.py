"""What `/` and `@` can be completed to."""

import heapq
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from threading import Lock

from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import visible
from matcha_tui.commands.base import SlashCommand

_COMMAND = re.compile(r"/[\w:.-]*")
_MENTION = re.compile(r'(?<!\S)@(?:"[^"]*|[^\s"]*)$')
_MOST_OFFERED = 50
_LISTING_SECONDS = 2
_FRESH_SECONDS = 10


@lazy_dataclass(frozen=True)
class Completion:
    text: str
    """What replaces the word."""
    arguments: str = ""
    note: str = ""


def word_to_complete(text: str, before_cursor: str) -> str:
    """The `/command` or `@file` that is being typed, if any."""
    if _COMMAND.fullmatch(text):
        return text
    mention = None if text.startswith("!") else _MENTION.search(before_cursor)
    return mention[0] if mention else ""


def complete_command(word: str, commands: Iterable[SlashCommand]) -> list[Completion]:
    typed = word[1:].lower()
    found = [command for command in commands if typed in command.name.lower() and not command.hidden]
    found.sort(key=lambda command: (command.name != typed, not command.name.startswith(typed)))
    return [Completion(f"/{command.name}", command.arguments, command.summary) for command in found]


class FileIndex:
    """The files and folders that git would not ignore. Its methods block, so call them on a thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: list[str] = []
        self._fresh_until = 0.0
        self._lock = Lock()

    def complete(self, word: str) -> list[Completion]:
        typed = word[1:].removeprefix('"').removeprefix("./").lower()
        in_order = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, typed)))
        found = (path for path in self._listed() if in_order.match(path.lower()))
        best = heapq.nsmallest(_MOST_OFFERED, found, key=lambda path: _rank(typed, path.lower()))
        return [Completion(f'@"{path}"' if " " in path else f"@{path}") for path in best]

    def _listed(self) -> list[str]:
        with self._lock:
            if time.monotonic() > self._fresh_until:
                self._paths = self._list()
                self._fresh_until = time.monotonic() + _FRESH_SECONDS
            return self._paths

    def _list(self) -> list[str]:
        from matcha_tui.agent.tools.search.finder import Search

        paths: list[str] = []
        with suppress(OSError, MatchaError), Search(self._folder, _LISTING_SECONDS) as search:
            paths.extend(search.files("*"))  # a timeout keeps what has come
        folders = {path.rpartition("/")[0] for path in paths}
        paths += sorted(
            {f"{up}/" for folder in folders for up in accumulate(folder.split("/"), "{}/{}".format) if up}
        )
        return [path for path in paths if path.isprintable() and visible(path) == path]


def _rank(typed: str, path: str) -> tuple[bool | int, ...]:
    name = path.removesuffix("/").rpartition("/")[2]
    misses = (path != typed, not name.startswith(typed), typed not in name, typed not in path)
    return (*misses, path.startswith("."), path.count("/"), path.endswith("/"), len(path))
