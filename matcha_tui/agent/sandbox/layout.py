"""What a sandbox shows and lets commands write. It stays the same for as long as that sandbox lives."""

import os
from pathlib import Path

from hooks_core.support.errors import MatchaError
from hooks_core.support.git.folders import git_folders, is_worktree
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from matcha_tui.agent.sandbox.settings import SandboxSettings

_CACHES = (".cache", ".cargo", ".npm")


class SandboxError(MatchaError):
    """There is no sandbox to be had. The message says why, and what to do."""


@lazy_dataclass(frozen=True)
class Layout:
    root: Path
    folders: tuple[Path, ...]
    """The project's, Git's for it, and those that the user added."""
    caches: tuple[Path, ...]
    """Those of the folders that are package caches."""
    is_writable: bool
    """False in Plan mode, where only the temporary folder is."""
    has_network: bool
    home: Path
    matcha_home: Path
    outputs: Path
    """What commands have printed."""

    @property
    def in_view(self) -> list[Path]:
        """All that is shown of Matcha's home. A skill may have the model run its scripts."""
        return [self.outputs, *filter(os.path.isdir, [self.matcha_home / "skills"])]


def lay_out(places: Places, settings: SandboxSettings, *, is_writable: bool) -> Layout:
    if is_writable and (wide := next(filter(places.home.is_relative_to, (places.root, *places.added)), None)):
        raise SandboxError(
            f"Commands could write to {wide}, with your start-up files. Start Matcha in a project's folder."
        )
    folders = [*places.work_folders, *_git_folders(places), *settings.writable]
    caches = [
        folder
        for folder in settings.writable
        if folder not in places.work_folders
        and any(folder.is_relative_to(os.path.realpath(places.home / name)) for name in _CACHES)
    ]
    matcha_home = Path(os.path.realpath(places.matcha_home))
    return Layout(
        places.root,
        tuple(dict.fromkeys(filter(os.path.exists, folders))),
        tuple(caches),
        is_writable,
        settings.network,
        places.home,
        matcha_home,
        matcha_home / places.outputs.relative_to(places.matcha_home),
    )


def _git_folders(places: Places) -> list[Path]:
    """A worktree's or a submodule's lie outside it. Any `.git` file can name a folder, so that must agree."""
    found = []
    for root in places.work_folders:
        own, shared = git_folders(root)
        modules = (git_folders(up)[0] / "modules" for up in root.parents)
        if own != root / ".git" and (is_worktree(root) or any(map(own.is_relative_to, modules))):
            found.append(shared)
    return found
