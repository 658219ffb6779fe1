"""The folders that Matcha reads and writes."""

import hashlib
import os
import re
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hooks_core.support.errors import HookError

# No variable or flag moves it, since that would be a way to switch managed hooks off.
SYSTEM_ROOT = Path("/")


@dataclass(frozen=True, slots=True)
class Places:
    home: Path
    matcha_home: Path
    root: Path
    """The git root, else the launch folder."""
    launch: Path
    added: tuple[Path, ...] = ()
    """Folders given with --add-dir, links resolved. Tools may work in them; no set-up is read from them."""

    @classmethod
    def find(cls, launch: Path | str | None = None) -> "Places":
        folder = Path(launch or Path.cwd()).expanduser().resolve()
        home = Path.home().resolve()
        moved = os.environ.get("MATCHA_HOME")
        root = next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), folder)
        return cls(home, Path(moved).expanduser().resolve() if moved else home / ".matcha", root, folder)

    @property
    def has_project(self) -> bool:
        return self.root != self.home

    @property
    def work_folders(self) -> tuple[Path, ...]:
        """Where tools may read, and in a mode that allows it write, without a card."""
        return (self.root, *self.added)

    @property
    def project_folders(self) -> list[Path]:
        """The root and each folder down to the launch folder. The home folder's files are the user's."""
        chain = [up for up in (self.launch, *self.launch.parents) if up.is_relative_to(self.root)]
        return [folder for folder in reversed(chain) if folder != self.home]

    @property
    def config_file(self) -> Path:
        return self.matcha_home / "config.toml"

    @property
    def trust_file(self) -> Path:
        return self.matcha_home / "trusted_folders.toml"

    @property
    def user_hooks(self) -> Path:
        return self.matcha_home / "hooks"

    @property
    def project_hooks(self) -> Path:
        return self.root / ".matcha" / "hooks"

    @property
    def chats(self) -> Path:
        """This project's transcripts: `<id>.jsonl`, and sub-agents' in `<id>/`."""
        digest = hashlib.sha256(os.fsencode(self.root)).hexdigest()[:12]
        return self.matcha_home / "chats" / f"{re.sub(r'[^A-Za-z0-9]+', '-', self.root.name)[:60]}-{digest}"

    @property
    def outputs(self) -> Path:
        """What this project's long commands and background jobs have printed."""
        return self.matcha_home / "output" / self.chats.name

    @property
    def checkpoints(self) -> Path:
        """Earlier versions of every project's files."""
        return self.matcha_home / "checkpoints"

    def in_project(self, path: Path) -> bool:
        """Whether the project supplies `path`, by its name or through a link."""
        return any(self._holds(Path(form(path))) for form in (os.path.normpath, os.path.realpath))

    def _holds(self, path: Path) -> bool:
        if not path.is_relative_to(self.root) or path.is_relative_to(self.matcha_home):
            return False
        # A root at or above the home folder does not make the user's own files a project's.
        if self.home.is_relative_to(self.root) and path.is_relative_to(self.home):
            below_home = (folder for folder in self.project_folders if self.home in folder.parents)
            return any(map(path.is_relative_to, below_home))
        return True

    def short(self, path: Path | str) -> str:
        """`path` as a person would type it here."""
        path = Path(path)
        if path != self.root and self._holds(path):
            return str(path.relative_to(self.root))
        return str("~" / path.relative_to(self.home)) if path.is_relative_to(self.home) else str(path)


def system_folder(name: str, on_macos: str = "") -> Path:
    """Where an administrator keeps a tool's settings."""
    if on_macos and sys.platform == "darwin":
        return SYSTEM_ROOT / "Library" / "Application Support" / on_macos
    return SYSTEM_ROOT / "etc" / name


@cache
def bash_path() -> str:
    """Found once, and on Matcha's own PATH, since a hook's `env` may replace that."""
    import shutil

    return str(Path(shutil.which("bash") or "/bin/bash").absolute())


def refuse_inside_session() -> None:
    """Keep a model's shell from changing hooks or trust without a card."""
    if os.environ.get("MATCHA_SESSION_ID"):
        raise HookError(
            "Hooks and trust cannot be changed from inside a Matcha session (MATCHA_SESSION_ID is set). "
            "Use /hooks, or another terminal."
        )
