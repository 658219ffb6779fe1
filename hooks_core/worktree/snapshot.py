"""The size and times of every file in a work tree, kept current."""

import os
import stat
from pathlib import Path

from hooks_core.support.errors import HookError
from hooks_core.support.fingerprints import signature
from hooks_core.support.folder_watch import Suspects, Watch
from hooks_core.support.git.ignore import IgnoreRules

MAX_ENTRIES = 500_000
_ROOT = "."
_FOLDER = -1  # no hash is ever -1


class Snapshot:
    """It looks at the files, not at git's index, so commits, checkouts and dirty files are no special case.

    Raises HookError if git fails or the tree is too large.
    """

    def __init__(self, root: Path, *, skip: Path) -> None:
        self._root = root
        self._rules = IgnoreRules(root)
        self._folders: dict[str, dict[str, int]] = {_ROOT: {}}
        self._skipped = {f"./{os.path.relpath(skip, root)}"}
        self._size = 0
        self._watch = Watch()
        self.is_stale = False
        """The ignore rules have changed, so a folder that it leaves out may now count."""
        try:
            self._visit({_ROOT: None})
        except HookError:
            self.close()
            raise

    def refresh(self) -> set[Path]:
        """The files written, made or removed since the last look, but for those that git ignores."""
        suspects = self._watch.take()
        changed = self._visit({_ROOT: None} if suspects is None else suspects)
        self.is_stale |= any(path.endswith("/.gitignore") for path in changed)
        # git refuses a path that leads through a link, as when a folder has been replaced by one.
        parents = {path.rpartition("/")[0] for path in changed}
        linked = {parent for parent in parents if (self._root / parent).resolve() != self._root / parent}
        askable = [path for path in changed if path.rpartition("/")[0] not in linked]
        return {self._root / path for path in changed - self._rules.ignored(askable)}

    def close(self) -> None:
        self._watch.close()

    def _visit(self, suspects: Suspects) -> set[str]:
        """Go down one level at a time, so that git is asked once about each level's new folders."""
        changed: set[str] = set()
        while suspects:
            below: set[str] = set()
            for folder, names in suspects.items():
                if folder in self._folders:
                    below |= self._compare(folder, names, changed)
            new = below - self._folders.keys() - self._skipped
            self._skipped |= self._rules.ignored(new)
            self._folders |= {folder: {} for folder in new - self._skipped}
            suspects = dict.fromkeys(below - self._skipped)
        return changed

    def _compare(self, folder: str, names: set[str] | None, changed: set[str]) -> set[str]:
        """Bring a folder's entries up to date, and give the folders among them."""
        known, path = self._folders[folder], f"{self._root}/{folder}"
        if names is None:
            self._watch.add(path, folder)
            names = known.keys() | _listing(path)
        below = set()
        self._size -= len(known)
        for name in names - {".git"}:
            before, now = known.pop(name, None), _state(f"{path}/{name}")
            if now is not None:
                known[name] = now
            if now == _FOLDER:
                below.add(f"{folder}/{name}")
            elif before == _FOLDER:
                self._forget(f"{folder}/{name}", changed)
            if before != now and {before, now} != {None, _FOLDER}:
                changed.add(f"{folder}/{name}")
        self._size += len(known)
        if self._size > MAX_ENTRIES:
            raise HookError(f"the project has more than {MAX_ENTRIES:,} files")
        return below

    def _forget(self, folder: str, changed: set[str]) -> None:
        for name, state in self._folders.pop(folder, {}).items():
            self._size -= 1
            if state == _FOLDER:
                self._forget(f"{folder}/{name}", changed)
            else:
                changed.add(f"{folder}/{name}")


def _listing(path: str) -> list[str]:
    try:
        return os.listdir(path)  # noqa: PTH208 (Path objects would double the time of a walk)
    except OSError:
        return []


def _state(path: str) -> int | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return _FOLDER if stat.S_ISDIR(status.st_mode) else signature(status)
