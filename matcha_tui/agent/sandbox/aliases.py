"""Other names that fenced files already have. No command can add one, so they are looked for seldom."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from matcha_tui.agent.sandbox.inside.fences import READ, WRITE, Fence, Fences
from matcha_tui.agent.sandbox.patterns import INSIDE, LinkFollower, any_path
from matcha_tui.agent.sandbox.policy import RUNS_OUTSIDE, pinned


class Aliases:
    """The symbolic links in some folders, and the files there that have several names."""

    def __init__(self, folders: Iterable[Path], outsiders: Iterable[Path]) -> None:
        """`outsiders` are files elsewhere, which may have a name in the folders too."""
        self._folders = list(map(str, folders))
        self._links: list[str] = []
        first: dict[int, str] = {}
        self._twins: dict[int, list[str]] = {}
        for path in outsiders:
            with suppress(OSError, ValueError):
                first[path.stat().st_ino] = os.path.realpath(path)
        for entry in _files(self._folders):
            if entry.is_symlink():
                self._links.append(entry.path)
            elif (other := first.setdefault(number := entry.inode(), entry.path)) != entry.path:
                self._twins.setdefault(number, [other]).append(entry.path)

    def fences(self, fences: list[Fence]) -> list[Fence]:
        """For what a fenced link leads to, and for a fenced file's other names."""
        if not (self._links or self._twins):
            return []
        test, follower = Fences(fences), LinkFollower()
        found: dict[tuple[int, str], list[str]] = {}
        for link in self._links:
            # A link in a folder that a rule closes, such as node_modules, often leads back to the sources.
            fence = _strictest(test, link)
            if fence and (fence.why == RUNS_OUTSIDE or not _strictest(test, link.rpartition("/")[0])):
                targets = follower.spellings(link)[1:]
                if not any(f"{folder}/".startswith(f"{targets[-1]}/") for folder in self._folders if targets):
                    found.setdefault((fence.forbids, fence.why), []).extend(targets)
        for names in self._twins.values():
            for name in names:
                if fence := _strictest(test, name):
                    others = [other for other in names if not test.against(fence.forbids, other)]
                    found.setdefault((fence.forbids, fence.why), []).extend(_same_files(name, others))
        return [
            fence
            for (forbids, why), paths in found.items()
            if paths
            for fence in (Fence(forbids, any_path(paths) + INSIDE, why), pinned(paths, why))
        ]


def _strictest(fences: Fences, path: str) -> Fence | None:
    return fences.against(READ, path) or fences.against(WRITE, path)


def _same_files(path: str, others: list[str]) -> Iterator[str]:
    """The same number on another disk is another file."""
    for other in others:
        with suppress(OSError):
            yield from [other] if Path(path).samefile(other) else []


def _files(folders: list[str]) -> Iterator[os.DirEntry[str]]:
    waiting = [folder for folder in folders if not any(folder.startswith(f"{up}/") for up in folders)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield entry
                elif not entry.path.endswith(".git/objects"):
                    waiting.append(entry.path)
