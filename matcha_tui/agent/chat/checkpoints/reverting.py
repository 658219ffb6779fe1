"""Working out what undoing some changes would do to the files as they are now, and doing it."""

import os
import stat
from contextlib import suppress
from dataclasses import field
from pathlib import Path

from hooks_core.support.atomic import replace_file
from hooks_core.support.diffing import merged_lines
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.agent.chat.checkpoints.scanner import read_state
from matcha_tui.agent.chat.checkpoints.store import CLOCK_SLACK, FileChange, FileState, VersionStore


@lazy_dataclass(frozen=True)
class FileContent:
    mode: int = 0
    data: bytes = b""


@lazy_dataclass(frozen=True)
class Rewrite:
    path: str
    old: FileContent
    new: FileContent


@lazy_dataclass()
class ChangeSet:
    rewrites: list[Rewrite] = field(default_factory=list)
    conflicts: list[Rewrite] = field(default_factory=list)
    """These would lose what someone else has changed, or a file's only copy."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each of these changed paths is not covered."""


def _stored(store: VersionStore, state: FileState) -> FileContent:
    return FileContent(state.mode, store.content(state))


def _by_path(changes: list[FileChange], left_out: dict[str, str]) -> dict[str, list[FileChange]]:
    grouped: dict[str, list[FileChange]] = {}
    for change in changes:
        if why := change.before.left_out or change.after.left_out:
            left_out[change.path + "/" * (change.before.is_folder or change.after.is_folder)] = why
        else:
            grouped.setdefault(change.path, []).append(change)
    return dict(sorted(grouped.items()))


def net_changes(store: VersionStore, changes: list[FileChange]) -> ChangeSet:
    """From before the first change of each path to after its last. `changes` come oldest first."""
    net = ChangeSet()
    for path, steps in _by_path(changes, net.left_out).items():
        if steps[0].before != steps[-1].after:
            net.rewrites.append(
                Rewrite(path, _stored(store, steps[0].before), _stored(store, steps[-1].after))
            )
    return net


def plan_reversal(store: VersionStore, changes: list[FileChange]) -> ChangeSet:
    """Later edits stay, where they are apart from the lines that are put back."""
    plan, moved = ChangeSet(), _moved_from_uncovered(changes)
    for path, steps in _by_path(changes, plan.left_out).items():
        state, data, _ = read_state(path)
        if state.left_out:  # it could not be brought back afterwards
            plan.left_out[path] = f"now {state.left_out}"
            continue
        now, original = FileContent(state.mode, data), _stored(store, steps[0].before)
        wanted = None if path in moved else now
        for step in reversed(steps):
            if wanted and not step.by_others:
                wanted = _without(wanted, _stored(store, step.before), _stored(store, step.after))
        if wanted and wanted != now:
            plan.rewrites.append(Rewrite(path, now, wanted))
        elif original != now and (wanted is None or any(step.by_others for step in steps)):
            plan.conflicts.append(Rewrite(path, now, original))
    return plan


def _moved_from_uncovered(changes: list[FileChange]) -> set[str]:
    """After `mv .env settings`, that is the only copy, and .env cannot be put back."""
    moved = set()
    if any(change.before.left_out and not change.after.mode for change in changes):
        coming_back = {"", *(change.before.digest for change in changes)}
        for change in changes:
            if change.after.digest not in coming_back:
                with suppress(OSError):
                    if os.lstat(change.path).st_mtime < change.turn_started_at - CLOCK_SLACK:
                        moved.add(change.path)
    return moved


def _without(now: FileContent, before: FileContent, after: FileContent) -> FileContent | None:
    """`now` without the change from `before` to `after`; None if the two cannot be told apart."""
    if now in (before, after):
        return before
    if not all(stat.S_ISREG(each.mode) for each in (now, before, after)):
        return None
    mode = before.mode if now.mode == after.mode else now.mode
    if now.data in (before.data, after.data):
        return FileContent(mode, before.data)
    if any(b"\0" in each.data for each in (now, before, after)):
        return None
    lines = merged_lines(*(each.data.decode("latin-1").split("\n") for each in (after, before, now)))
    return None if lines is None else FileContent(mode, "\n".join(lines).encode("latin-1"))


def apply(rewrites: list[Rewrite]) -> dict[str, str]:
    """Gives the paths that were left as they are, each with the reason."""
    failed: dict[str, str] = {}
    # Inner paths are cleared before their folders, and folders are made before what they hold.
    for step, backwards in ((_clear, True), (_write, False)):
        for rewrite in sorted(rewrites, key=lambda each: each.path, reverse=backwards):
            try:
                if rewrite.path not in failed:
                    step(rewrite)
            except (OSError, MatchaError) as error:
                failed[rewrite.path] = getattr(error, "strerror", None) or str(error)
    return failed


def _clear(rewrite: Rewrite) -> None:
    path, old, new = Path(rewrite.path), rewrite.old, rewrite.new
    state, data, _ = read_state(rewrite.path)
    if state.left_out or FileContent(state.mode, data) != old:
        raise MatchaError("it changed after the diff was made")
    if not old.mode or (stat.S_IFMT(old.mode) == stat.S_IFMT(new.mode) and not stat.S_ISLNK(old.mode)):
        return
    _refuse_links(path)
    if not stat.S_ISDIR(old.mode):
        path.unlink()
    else:
        with suppress(OSError):  # it holds something else now
            path.rmdir()


def _write(rewrite: Rewrite) -> None:
    path, new = Path(rewrite.path), rewrite.new
    if not new.mode:
        return
    _refuse_links(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISLNK(new.mode):
        path.symlink_to(os.fsdecode(new.data))
        return
    if path.is_symlink():
        raise MatchaError("it is now a link")
    if stat.S_ISDIR(new.mode):
        path.mkdir(exist_ok=True)
    else:
        replace_file(path, new.data, new_mode=stat.S_IMODE(new.mode))
    if path.stat().st_mode != new.mode:
        path.chmod(stat.S_IMODE(new.mode))


def _refuse_links(path: Path) -> None:
    if path.parent.resolve() != path.parent:
        raise MatchaError("its folder is now a link")
