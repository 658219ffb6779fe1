"""What the model is told of the checkout. No request waits for Git."""

import os
from pathlib import Path

from hooks_core.support.git.folders import git_folders
from hooks_core.support.git.ignore import SAFE_GIT, git_environment
from hooks_core.support.process.run import run_process
from hooks_core.support.text import one_line

_SECONDS = 10
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def describe_checkout(root: Path) -> str:
    """From Git's own files, which takes no process."""
    folder, _ = git_folders(root)
    if not os.path.isfile(folder / "HEAD"):
        return "This is not a Git repository."
    try:
        with (folder / "HEAD").open(encoding="utf-8", errors="replace") as file:
            head = file.readline(200).strip()
        names = [path.name for path in folder.iterdir()]
    except OSError:
        head, names = "", []
    branch = head.removeprefix("ref: refs/heads/")
    if branch in ("", ".invalid"):  # a reftable keeps the name elsewhere
        return "This is a Git repository."
    where = "Git's HEAD is detached." if branch == head else f"Git branch: {one_line(branch)}"
    return where + next(
        (f" (a {work} is under way)" for name, work in _UNDER_WAY.items() if name in names), ""
    )


async def count_changed_files(root: Path) -> int:
    """Tracked files with uncommitted changes; 0 if that cannot be found out safely."""
    if not os.path.lexists(root / ".git"):
        return 0
    # `git status` runs the filters that a repository names, and nobody has trusted this one.
    filters = await _git(root, "config", "--show-scope", "--name-only", "--get-regexp", r"^filter\.")
    if any(not line.startswith(("global", "system")) for line in filters):
        return 0
    return len(await _git(root, "status", "--porcelain", "-uno", "--no-renames", "--ignore-submodules"))


async def _git(root: Path, *words: str) -> list[str]:
    try:
        done = await run_process([*SAFE_GIT, *words], folder=root, env=git_environment(), timeout=_SECONDS)
    except OSError:
        return []
    return done.stdout.splitlines()
