"""The folders that Matcha reads and writes."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import field
from functools import cache, cached_property
from pathlib import Path

from hooks_core.support.errors import HookError
from hooks_core.support.git.folders import main_checkout
from hooks_core.support.lazy_dataclass import lazy_dataclass

# No variable or flag moves it, since that would be a way to switch managed hooks off.
SYSTEM_ROOT = Path("/")


@lazy_dataclass(frozen=True)
class Places:
    home: Path
    matcha_home: Path
    root: Path
    """The git root, else the launch folder."""
    launch: Path
    added: tuple[Path, ...] = ()
    """Folders given with --add-dir, links resolved. Tools may work in them; no set-up is read from them."""
    main: Path | None = None
    """The checkout that the root is a worktree of."""
    dotfiles: Path | None = None
    """A repository at or above the home folder that holds the launch folder. It is no project."""
    identity: tuple[int, int] | None = field(default=None, compare=False)
    """The root's device and inode, to find it again after a rename."""

    @classmethod
    def find(cls, launch: Path | str | None = None) -> "Places":
        folder = Path(launch or Path.cwd()).expanduser().resolve()
        home = Path.home().resolve()
        moved = os.environ.get("MATCHA_HOME")
        root = next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), folder)
        matcha_home = Path(moved).expanduser().resolve() if moved else home / ".matcha"
        if home.is_relative_to(root) and not home.is_relative_to(folder):
            return cls(home, matcha_home, folder, folder, dotfiles=root, identity=_identity(folder))
        return cls(home, matcha_home, root, folder, main=main_checkout(root), identity=_identity(root))

    @property
    def base(self) -> Path:
        """Where project files start to load, and what trust and chats are stored under."""
        return self.dotfiles or self.root

    @property
    def trust_roots(self) -> tuple[Path, ...]:
        return (self.base, self.main) if self.main else (self.base,)

    def root_now(self) -> Path:
        """The root under its new name if it was renamed, or else the nearest folder that is left."""
        nearby: list[Path] = []
        with suppress(OSError):
            nearby += [Path.cwd(), *Path.cwd().parents]
        with suppress(OSError):
            nearby += self.root.parent.iterdir()
        renamed = (folder for folder in nearby if self.identity and _identity(folder) == self.identity)
        return next(renamed, None) or next(filter(os.path.isdir, (self.root, *self.root.parents)))

    @property
    def has_project(self) -> bool:
        return self.root != self.home

    @property
    def work_folders(self) -> tuple[Path, ...]:
        """Where tools may read, and in a mode that allows it write, without a card. Never the home folder."""
        return self.added if self.home.is_relative_to(self.root) else (self.root, *self.added)

    @cached_property
    def project_folders(self) -> tuple[Path, ...]:
        """The root and each folder down to the launch folder. The home folder's files are the user's."""
        chain = [up for up in (self.launch, *self.launch.parents) if up.is_relative_to(self.base)]
        return tuple(folder for folder in reversed(chain) if folder != self.home)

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

    @cached_property
    def chats(self) -> Path:
        """This project's transcripts: `<id>.jsonl`, and sub-agents' in `<id>/`."""
        digest = hashlib.sha256(os.fsencode(self.base)).hexdigest()[:12]
        return self.matcha_home / "chats" / f"{re.sub(r'[^A-Za-z0-9]+', '-', self.base.name)[:60]}-{digest}"

    @cached_property
    def outputs(self) -> Path:
        """What this project's long commands and background jobs have printed."""
        return self.matcha_home / "output" / self.chats.name

    @property
    def checkpoints(self) -> Path:
        """Earlier versions of every project's files."""
        return self.matcha_home / "checkpoints"

    def in_project(self, path: Path) -> bool:
        """Whether the project supplies `path`, by its name or through a link."""
        return self._holds(os.path.normpath(path)) or self._holds(os.path.realpath(path))

    def _holds(self, path: Path | str) -> bool:
        if not is_within(path, self.base) or is_within(path, self.matcha_home):
            return False
        # A root at or above the home folder does not make the user's own files a project's.
        if is_within(self.home, self.base) and is_within(path, self.home):
            return any(is_within(path, up) for up in self.project_folders if self.home in up.parents)
        return True

    def short(self, path: Path | str) -> str:
        """`path` as a person would type it here."""
        path = Path(path)
        if self.root in path.parents and self._holds(path):
            return str(path.relative_to(self.root))
        return str("~" / path.relative_to(self.home)) if path.is_relative_to(self.home) else str(path)


def is_within(path: Path | str, folder: Path | str) -> bool:
    """`Path.is_relative_to` for an absolute folder, at a twentieth of its cost."""
    return f"{path}/".startswith(f"{str(folder).rstrip('/')}/")


def real_paths(paths: Iterable[Path]) -> Iterable[str]:
    """Plugins bring hundreds of paths in a few folders, so each folder is looked at once."""

    @cache
    def real(path: str) -> str:
        folder, _, name = path.rpartition("/")
        is_plain = folder and name != ".." and not os.path.islink(path)
        return f"{real(folder).rstrip('/')}/{name}" if is_plain else os.path.realpath(path)

    return map(real, map(str, paths))


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        found = folder.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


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


def path_from(folder: Path, typed: Path | str) -> Path:
    """What a path that is typed in `folder` means: `~` and `..` are worked out, links are not followed."""
    return Path(os.path.normpath(folder / os.path.expanduser(typed)))
