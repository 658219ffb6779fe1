"""Bringing the store up to date with the files. It reads only those whose size or times differ."""

import os
import stat
import threading
import time
from contextlib import suppress
from pathlib import Path

from hooks_core.support.errors import HookError, MatchaError
from hooks_core.support.fingerprints import signature
from hooks_core.support.folder_watch import Suspects, Watch
from hooks_core.support.git.ignore import IgnoreRules
from hooks_core.support.places import Places
from matcha_tui.agent.chat.checkpoints.store import FileState, VersionStore

MAX_FILE_MB = 10
MAX_FILES = 100_000
MAX_NEW_MB = 500
IGNORED, TOO_LARGE = "ignored", f"over {MAX_FILE_MB} MB"
# With or without a .gitignore, these hold only what a program can make again.
_GENERATED = frozenset("node_modules .venv __pycache__ .mypy_cache .pytest_cache .ruff_cache .tox".split())
# An entry is one of these, or else a file's signature.
_FOLDER, _LEFT_FOLDER, _UNSETTLED = 1, 2, 3
_Found = dict[str, os.stat_result]


class TooMuchError(MatchaError):
    pass


def read_state(path: str) -> tuple[FileState, bytes, float]:
    """What is at `path` (with no digest), its bytes, and when it last changed. Follows no link."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return FileState(), b"", 0
    except OSError:
        return FileState(stat.S_IFREG, left_out="unreadable"), b"", 0
    data, left_out = b"", ""
    try:
        if stat.S_ISLNK(status.st_mode):
            data = os.readlink(os.fsencode(path))  # noqa: PTH115 (a Path would respell the target)
        elif not stat.S_ISREG(status.st_mode):
            left_out = "" if stat.S_ISDIR(status.st_mode) else "not a regular file"
        elif status.st_size > MAX_FILE_MB << 20:
            left_out = TOO_LARGE
        else:
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", 0) as file:
                data = file.read() or b""
    except OSError:
        left_out = "unreadable"
    return FileState(status.st_mode, left_out=left_out), data, status.st_ctime


class FileScanner:
    """Whether a path is ignored is settled when it is first met, and again only between turns.

    Otherwise a turn that deleted .gitignore would seem to have made .env, and undoing it would delete that.
    """

    def __init__(self, store: VersionStore, places: Places, stopped: threading.Event) -> None:
        self._store, self._skipped, self._stopped = store, str(places.matcha_home), stopped
        self._roots = sorted(map(str, places.work_folders), key=len, reverse=True)
        self._rules: dict[str, IgnoreRules] = {}
        self._watch = Watch()
        self.folders: dict[str, dict[str, int]] = {}
        self._edited: set[str] = set()

    def close(self) -> None:
        self._watch.close()

    def save(self, path: str, look: int | None = None) -> FileState:
        state, data, changed_at = read_state(path)
        if state.mode and not (state.left_out or state.is_folder):
            state = state._replace(digest=self._store.keep(data))
        self._store.record(path, state, changed_at, look)
        return state

    def scan(self, *, is_current: bool, everything: bool, new_roots: bool) -> None:
        """Raises TooMuchError. Unless asked for `everything`, it goes by the kernel's hints if it has any."""
        if not is_current:
            self.folders = self._store.folders()
        hints = self._watch.take()
        whole: Suspects = dict.fromkeys(filter(self._root_of, self.folders))
        suspects = whole if hints is None or everything or not is_current else hints
        for root in self._roots:
            if new_roots and root not in self.folders:
                self.folders[root], suspects[root] = {}, None
                self._edited.add(root)
        # The kernel tells of a hard link's change under one of its names only.
        if any(status.st_nlink > 1 for status in self._visit(suspects).values()) and suspects is not whole:
            self._visit(whole)

    def apply_new_rules(self) -> None:
        """If a .gitignore has changed, ask again about every path."""
        files = [f"{folder}/.gitignore" for folder, names in self.folders.items() if ".gitignore" in names]
        rules = " ".join(sorted(self._store.state(path).digest[:16] for path in files))
        if (known := self._store.fact("rules")) and known != f"[{rules}]":
            self._rules.clear()
            entries = {
                f"{folder}/{name}": entry in (_FOLDER, _LEFT_FOLDER)
                for folder in filter(self._root_of, self.folders)
                for name, entry in self.folders[folder].items()
            }
            ignored, suspects = self._ignored(entries), Suspects()
            for path in entries:
                folder, _, name = path.rpartition("/")
                if folder in self.folders and (path in ignored) != (
                    self._store.state(path).left_out == IGNORED
                ):
                    self._forget(folder, name)
                    suspects[folder] = None
            self._visit(suspects)
        self._store.set_fact("rules", f"[{rules}]")

    def _visit(self, suspects: Suspects) -> _Found:
        """Gives the changed files. One level of new folders at a time, so git is asked once about each."""
        changed: _Found = {}
        while suspects:
            new: _Found = {}
            for folder in sorted(suspects):
                if folder in self.folders:
                    self._compare(folder, suspects[folder], new, changed)
            suspects = self._admit(new, changed)
            if len(changed) > MAX_FILES:
                raise TooMuchError(f"there are more than {MAX_FILES:,} files")
        if sum(s.st_size for s in changed.values() if s.st_size <= MAX_FILE_MB << 20) > MAX_NEW_MB << 20:
            raise TooMuchError(f"there are more than {MAX_NEW_MB} MB of files to keep")
        for path, status in changed.items():
            self._check()
            # A second write within the same tick of the clock would leave the signature as it is.
            is_settled = time.time() - status.st_ctime > (0.02 if status.st_ctime % 1 else 2)
            self.save(path)
            self._enter(path, signature(status) if is_settled else _UNSETTLED)
        while self._edited:
            folder = self._edited.pop()
            self._store.set_folder(folder, self.folders.get(folder))
        return changed

    def _compare(self, folder: str, names: set[str] | None, new: _Found, changed: _Found) -> None:
        self._check()
        known = self.folders[folder]
        if names is None:
            self._watch.add(folder, folder)
        for name, status in _statuses(folder, names, known):
            entry = known.get(name)
            path, was_folder = f"{folder}/{name}", entry in (_FOLDER, _LEFT_FOLDER)
            if entry is not None and (status is None or stat.S_ISDIR(status.st_mode) != was_folder):
                self._forget(folder, name)
            if status is None or name == ".git" or path == self._skipped:
                continue
            if name not in known:
                new[path] = status
            elif entry == _FOLDER:
                self._store.record(path, FileState(status.st_mode))
                if names is not None:  # another folder may have taken its place
                    self._compare_below(path, new, changed)
            elif not was_folder and self._store.state(path).left_out == IGNORED:
                self._leave_out(path, status)
            elif not was_folder:
                changed[path] = status

    def _compare_below(self, top: str, new: _Found, changed: _Found) -> None:
        for folder in sorted(f for f in self.folders if f"{f}/".startswith(f"{top}/")):
            if folder in self.folders:
                self._compare(folder, None, new, changed)

    def _admit(self, new: _Found, changed: _Found) -> Suspects:
        ignored = self._ignored({path: stat.S_ISDIR(status.st_mode) for path, status in new.items()})
        below: Suspects = {}
        for path, status in new.items():
            is_folder = stat.S_ISDIR(status.st_mode)
            if path in ignored and (is_folder or not self._store.state(path).digest):
                self._leave_out(path, status)
            elif is_folder:
                self._store.record(path, FileState(status.st_mode))
                self._enter(path, _FOLDER)
                self.folders.setdefault(path, {})
                self._edited.add(path)
                below[path] = None
            else:
                changed[path] = status
        return below

    def _leave_out(self, path: str, status: os.stat_result) -> None:
        self._store.record(path, FileState(status.st_mode, left_out=IGNORED), status.st_ctime)
        self._enter(path, _LEFT_FOLDER if stat.S_ISDIR(status.st_mode) else signature(status))

    def _enter(self, path: str, entry: int) -> None:
        folder, _, name = path.rpartition("/")
        if folder in self.folders:
            self.folders[folder][name] = entry
            self._edited.add(folder)

    def _forget(self, folder: str, name: str) -> None:
        path = f"{folder}/{name}"
        if self.folders[folder].pop(name) == _FOLDER and path in self.folders:
            for inner in list(self.folders[path]):
                self._forget(path, inner)
            del self.folders[path]
        self._edited |= {folder, path}
        self._store.record(path, FileState())

    def _root_of(self, path: str) -> str:
        for root in self._roots:
            if path == root or path.startswith(f"{root}/"):
                return root
        return ""

    def _ignored(self, paths: dict[str, bool]) -> set[str]:
        """`paths` says of each whether it is a folder."""
        ignored = {path for path, is_folder in paths.items() if is_folder and Path(path).name in _GENERATED}
        for root in {self._root_of(path) for path in paths}:
            asked = [f".{path[len(root) :]}" for path in paths if self._root_of(path) == root]
            with suppress(HookError):  # with no git, nothing else is ignored
                ignored |= {root + path[1:] for path in self._rules_of(root).ignored(asked)}
        return ignored

    def _rules_of(self, root: str) -> IgnoreRules:
        if root not in self._rules:
            is_repository = os.path.lexists(f"{root}/.git")
            empty = None if is_repository else self._store.path.with_name("empty.git")
            self._rules[root] = IgnoreRules(Path(root), empty)
        return self._rules[root]

    def _check(self) -> None:
        if self._stopped.is_set():
            raise InterruptedError


def _statuses(
    folder: str, names: set[str] | None, known: dict[str, int]
) -> list[tuple[str, os.stat_result | None]]:
    """Those that differ, with None for what is gone. A folder that cannot be read tells nothing."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except FileNotFoundError:
        return [(name, None) for name in known]
    except OSError:
        return []
    found: list[tuple[str, os.stat_result | None]] = []
    try:
        for name in names or {*known, *os.listdir(descriptor)}:  # noqa: PTH208 (it is no path)
            try:
                if signature(status := os.lstat(name, dir_fd=descriptor)) != known.get(name):
                    found.append((name, status))
            except FileNotFoundError:
                found.append((name, None))
            except OSError:
                continue
    finally:
        os.close(descriptor)
    return found
