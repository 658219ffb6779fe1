"""What a search asks of the program that does it. It blocks, so callers use a thread."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple


class Query(NamedTuple):
    pattern: str
    ignores_case: bool = False
    context: int = 0
    counts: bool = False
    """One hit for each file, whose number is the count of matching lines."""
    most: int | None = None
    """Matching lines in one file."""


class Hit(NamedTuple):
    path: str
    number: int = 0
    """The line's number, or the count of matching lines."""
    mark: str = ""
    """`:` for a line that matches, `-` for one near it."""
    text: str = ""


class SearchEngine(ABC):
    """Paths start from `folder`. `below` is a subfolder to keep to, and `name` a hint of what is wanted."""

    def __init__(self, folder: Path, root: Path | None) -> None:
        self.folder, self.root = folder, root
        self.skipped: dict[str, str] = {}
        """Why each file or folder that could hold a match is not among the hits."""
        self._stopped = threading.Event()

    def stop(self) -> None:
        """From any thread."""
        self._stopped.set()

    def check(self) -> None:
        if self._stopped.is_set():
            raise TimeoutError

    @abstractmethod
    def files(self, below: str, name: str) -> Iterator[list[str]]:
        """Those that no ignore rule fits, in batches."""

    @abstractmethod
    def lines(
        self, query: Query, below: str, name: str, is_wanted: Callable[[str], bool]
    ) -> Iterator[Hit]: ...

    @abstractmethod
    def lines_in(self, query: Query, paths: Iterable[str]) -> Iterator[Hit]: ...
