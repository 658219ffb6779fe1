"""Where a checkout keeps Git's own data, and which files tell Git what to run."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from hooks_core.support.fingerprints import Stamp, stamp

_SECONDS = 5
_HOOKS = (
    "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg "
    "post-commit pre-rebase post-checkout post-merge pre-push post-rewrite reference-transaction pre-auto-gc "
    "post-index-change"
).split()


def git_folders(root: Path) -> tuple[Path, Path]:
    """The checkout's own Git folder, and the one that it shares with its worktrees."""
    own = _pointed_at(root / ".git", "gitdir:") or root / ".git"
    return own, _pointed_at(own / "commondir") or own


def is_worktree(root: Path) -> bool:
    """Any folder can claim to be a repository's worktree, so the repository must agree."""
    own, shared = git_folders(root)
    return own.parent == shared / "worktrees" and _pointed_at(own / "gitdir") == root / ".git"


def main_checkout(root: Path) -> Path | None:
    """The checkout that `root` is a worktree of."""
    shared = git_folders(root)[1]
    return shared.parent if shared.name == ".git" and is_worktree(root) else None


def _pointed_at(file: Path, prefix: str = "") -> Path | None:
    if not os.path.isfile(file):
        return None
    try:
        with file.open("rb") as opened:
            text = os.fsdecode(opened.readline(8192)).strip()
        return Path(os.path.realpath(file.parent / text.removeprefix(prefix).strip()))
    except (OSError, ValueError):
        return None


def git_controls(root: Path, home: Path) -> list[Path]:
    """Git's config files and hook folders for a checkout, existing or not, and what its hooks link to."""
    own, shared = git_folders(root)
    user = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "git" / "config"
    configs = [home / ".gitconfig", user]
    if not os.path.lexists(root / ".git"):
        return configs
    configs += [shared / "config", own / "config.worktree"]
    included, moved = _settings(root, tuple(map(stamp, configs)))
    pointers = [] if own == root / ".git" else [root / ".git", own / "commondir", own / "gitdir"]
    # Husky's own folder is `.husky/_`, and its scripts run those in `.husky`.
    folders = [shared / "hooks", *(folder.parent if folder.name == "_" else folder for folder in moved)]
    for module in _submodules(shared):
        configs.append(module / "config")
        folders.append(module / "hooks")
    linked: list[Path] = []
    for folder in folders:
        with suppress(OSError):
            linked += [Path(os.path.realpath(hook)) for hook in folder.iterdir() if hook.is_symlink()]
    if root in folders:  # hooks among the project's own files
        folders = [*(folder for folder in folders if folder != root), *(root / name for name in _HOOKS)]
    return [*configs, *included, *pointers, *folders, *linked]


def _submodules(git_folder: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(git_folder / "modules"):
        if "HEAD" in files:
            inner[:] = ["modules"] if "modules" in inner else []
            yield Path(folder)


@lru_cache(maxsize=8)
def _settings(root: Path, stamps: tuple[Stamp, ...]) -> tuple[list[Path], list[Path]]:
    """The config files that others include, and each `core.hooksPath`. `stamps` keeps the cache current."""
    import subprocess

    wanted = r"^(core\.hookspath|include\.path|includeif\..*\.path)$"
    argv = ["git", "config", "--null", "--show-origin", "--type=path", "--get-regexp", wanted]
    try:
        listed = subprocess.run(
            argv, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return [], []
    included: list[Path] = []
    hook_folders: list[Path] = []
    fields = os.fsdecode(listed.stdout).split("\0")
    for origin, setting in zip(fields[::2], fields[1::2], strict=False):
        key, _, value = setting.partition("\n")
        if key != "core.hookspath":
            included.append(Path(os.path.normpath((root / origin.removeprefix("file:")).parent / value)))
        elif value and value != os.devnull:
            hook_folders.append(Path(os.path.normpath(root / value)))
    return included, hook_folders
