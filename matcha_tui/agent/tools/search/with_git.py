"""Searching where ripgrep is not installed: git lists the files, and the regex library reads them."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import regex

from hooks_core.domain.matching import MatcherError, compile_matcher
from hooks_core.support.git.ignore import IgnoreRules
from matcha_tui.agent.tools.base import ToolError
from matcha_tui.agent.tools.search.engine import Hit, Query, SearchEngine

MAX_FILE_BYTES = 256 << 20
_MATCH_SECONDS = 10


class GitSearch(SearchEngine):
    def files(self, below: str, name: str) -> Iterator[list[str]]:
        top = self.folder / below
        root = self.root or next((up for up in top.parents if os.path.isfile(up / ".gitignore")), top)
        yield [below + path for path in self._listed(root, top)]

    def _listed(self, root: Path, top: Path) -> list[str]:
        """The files below `top`, relative to it, that the rules from `root` down do not ignore."""
        with tempfile.TemporaryDirectory() as empty:
            # In an empty repository every file is untracked, and no config of the project's applies.
            rules = IgnoreRules(root, Path(empty))
            Path(empty, "info").symlink_to(root / ".git" / "info")
            inner = "".join(f"{part}/" for part in top.relative_to(root).parts)
            if inner and rules.ignored([f"./{inner[:-1]}"]):  # it was named, so it is searched
                return self._listed(top, top)
            paths = [path[len(inner) :] for path in rules.untracked(inner)]
        self.check()
        files = [path for path in paths if not (path.endswith("/") or os.path.islink(f"{top}/{path}"))]
        nested = [path for path in paths if path.endswith("/")]  # repositories of their own
        return files + [up + path for up in nested for path in self._listed(top / up, top / up)]

    def lines(self, query: Query, below: str, name: str, is_wanted: Callable[[str], bool]) -> Iterator[Hit]:
        return self.lines_in(
            query, (path for paths in self.files(below, name) for path in filter(is_wanted, paths))
        )

    def lines_in(self, query: Query, paths: Iterable[str]) -> Iterator[Hit]:
        try:
            pattern = compile_matcher(f"(?{'i' * query.ignores_case}m){query.pattern}")
        except MatcherError as error:
            why = str(error).rpartition(query.pattern)[2].rpartition(": ")[2].strip()
            raise ToolError(f"The pattern is not a valid regular expression: {why}") from None
        for path in paths:
            self.check()
            text = self._text(path)
            if not (text and _finds(pattern, text)):
                continue
            if "\0" in text:
                self.skipped[path] = "a binary file that matches"
            else:
                yield from _hits(path, text.removesuffix("\n").split("\n"), pattern, query)

    def _text(self, path: str) -> str:
        try:
            if (file := self.folder / path).stat().st_size <= MAX_FILE_BYTES:
                return file.read_bytes().decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
            self.skipped[path] = "too large to search without ripgrep"
        except OSError as error:
            self.skipped[path] = str(error.strerror).lower()
        return ""


def _finds(pattern: "regex.Pattern[str]", text: str) -> bool:
    return bool(pattern.search(text, timeout=_MATCH_SECONDS))


def _hits(path: str, lines: list[str], pattern: "regex.Pattern[str]", query: Query) -> Iterator[Hit]:
    matching = list(islice((n for n, line in enumerate(lines) if _finds(pattern, line)), query.most))
    if query.counts:
        yield from [Hit(path, len(matching))] if matching else ()
        return
    near = {m: "-" for n in matching for m in range(max(n - query.context, 0), n + query.context + 1)}
    for n, mark in (near | dict.fromkeys(matching, ":")).items():
        if n < len(lines):
            yield Hit(path, n + 1, mark, lines[n])
