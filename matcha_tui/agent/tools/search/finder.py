"""Finding files by name and lines by content, among those that git tracks or would not ignore."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Self

from hooks_core.domain.matching import MAX_LENGTH
from hooks_core.support.errors import HookError
from hooks_core.support.git.ignore import IgnoreRules
from matcha_tui.agent.tools.base import ToolError
from matcha_tui.agent.tools.search.engine import Hit, Query
from matcha_tui.agent.tools.search.ripgrep import Ripgrep, find_ripgrep
from matcha_tui.agent.tools.search.with_git import GitSearch

SEARCH_SECONDS = 30
_MATCH_SECONDS = 2
_BRACE_LIMIT = 200
_PLAIN_NAME = re.compile(r"(?!.*\*\*)[\w.*-]*(\{[\w.*,-]+\})?[\w.*-]*", re.ASCII)
_PLAIN_FOLDERS = re.compile(r"(?:[^*?\[{\\/]+/)*")


class _Names:
    """A glob. With no slash it matches a name at any depth."""

    def __init__(self, pattern: str, top: Path) -> None:
        prefix = os.path.join(top, "")  # noqa: PTH118 (a Path drops the slash)
        self._is_negated, pattern = pattern.startswith("!"), pattern.removeprefix("!")[:MAX_LENGTH]
        if pattern.startswith((prefix, "./")):
            pattern = "/" + pattern.removeprefix(prefix).removeprefix("./")
        elif pattern.startswith(("/", "../", "~/")):
            raise ToolError(f"The glob {pattern} leads out of {prefix}. Put its folder in `path`.")
        glob = pattern.removeprefix("/") if "/" in pattern else f"**/{pattern}"
        self._fits = _compile(glob) if glob != "**/*" else None
        # ripgrep's own --glob would bring ignored files back, so it gets only these two hints.
        name = glob.rpartition("/")[2]
        self.name = name if not self._is_negated and _PLAIN_NAME.fullmatch(name) else "*"
        folder = "" if self._is_negated else _PLAIN_FOLDERS.findall(glob)[0]
        is_plain = os.path.isdir(top / folder) and (top / folder).resolve() == top.resolve() / folder
        self.folder = folder if is_plain else ""

    def __call__(self, path: str) -> bool:
        return (self._fits is None or self._fits(path)) != self._is_negated

    @property
    def pathspecs(self) -> list[str]:
        """Git's patterns for these names and perhaps more."""
        start, _, rest = self.name.partition("{")
        choices, _, end = rest.partition("}")
        return [f"*{start}{choice}{end}" for choice in choices.split(",")]


def _compile(pattern: str) -> Callable[[str], bool]:
    import regex
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | glob.BRACE
    try:
        wanted, _ = glob.translate(pattern, flags=flags, limit=_BRACE_LIMIT)
    except Exception as error:  # too many braces, among others; the library exports no error class
        raise ToolError(f"{pattern.removeprefix('**/')} is not a usable glob: {error}.") from None
    compiled = regex.compile("|".join(wanted) or "(?!)")
    return lambda path: bool(compiled.match(path, timeout=_MATCH_SECONDS))


class Search:
    """One search below `top`, as a `with` block. Hits come in no order, and some twice.

    It blocks, and raises TimeoutError when its time is up.
    """

    def __init__(self, top: Path, seconds: float | None = None, *, projects: Sequence[Path] = ()) -> None:
        """`projects` are the folders that are being worked in; by default, the one that is searched."""
        self.folder = top if os.path.isdir(top) else top.parent
        """What the hits' paths start from."""
        self._top = top
        self._timer = threading.Timer(seconds or SEARCH_SECONDS, self.stop)
        self._git = ThreadPoolExecutor(1)
        self._root = next((up for up in (top, *top.parents) if os.path.lexists(up / ".git")), None)
        program = find_ripgrep([*(projects or [self.folder]), *filter(None, [self._root])])
        where = self.folder, self._root
        self._engine = Ripgrep(program, *where) if program else GitSearch(*where)

    def __enter__(self) -> Self:
        if not os.path.exists(self._top):
            raise ToolError(f"{self._top} does not exist.")
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self.stop()
        self._git.shutdown(wait=False)

    def stop(self) -> None:
        self._engine.stop()

    @property
    def skipped(self) -> dict[str, str]:
        return self._engine.skipped

    def files(self, pattern: str) -> Iterator[str]:
        if self.folder != self._top:
            raise ToolError(f"{self._top} is not a folder.")
        names = _Names(pattern, self._top)
        tracked = self._git.submit(self._tracked, *names.pathspecs)
        listed: set[str] = set()
        for paths in self._engine.files(names.folder, names.name):
            listed.update(paths)
            yield from filter(names, paths)
        yield from self._present([path for path in tracked.result() if path not in listed and names(path)])

    def lines(self, query: Query, glob: str) -> Iterator[Hit]:
        if self.folder != self._top:
            if not os.path.isfile(self._top):
                raise ToolError(f"{self._top} is a pipe, socket or device, not a regular file.")
            yield from self._engine.lines_in(query, [self._top.name])
            return
        names = _Names(glob or "*", self._top)
        tracked = self._git.submit(self._tracked, *names.pathspecs, only_ignored=True)
        yield from self._engine.lines(query, names.folder, names.name, cache(names.__call__))
        # A link that is given by name would be followed.
        present = self._present(list(filter(names, tracked.result())))
        missed = [path for path in present if not os.path.islink(self.folder / path)]
        yield from self._engine.lines_in(query, missed) if missed else ()

    def _tracked(self, *pathspecs: str, only_ignored: bool = False) -> list[str]:
        """An engine never reads git's index, so it misses a tracked file that an ignore rule fits."""
        if self._root is None:
            return []
        below = "".join(f"{part}/" for part in self.folder.relative_to(self._root).parts)
        try:
            paths = IgnoreRules(self._root).tracked(*pathspecs, only_ignored=only_ignored)
        except HookError:  # with no git, or a broken repository, nothing is tracked
            return []
        return [path[len(below) :] for path in paths if path.startswith(below)] if below else paths

    def _present(self, paths: list[str]) -> Iterator[str]:
        """The index may list what is gone, or lies behind a link that leads out."""
        inside = self.folder.resolve()
        for path in paths:
            if os.path.isfile(file := self.folder / path) and file.resolve().is_relative_to(inside):
                yield path
