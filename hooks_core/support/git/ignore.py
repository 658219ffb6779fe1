"""Asking git which paths it tracks and ignores.

The repository may be a stranger's. The commands used here read no file's content, so no filter runs,
and the other ways for its config to name a program are switched off.
"""

import os
import subprocess
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from hooks_core.support.errors import HookError
from hooks_core.support.text import one_line

GIT_SECONDS = 20
SAFE_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=")
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def git_environment() -> dict[str, str]:
    """For `SAFE_GIT`, in the repository of its working folder."""
    env = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY}
    return env | {"GIT_ALLOW_PROTOCOL": ""}  # a partial clone would fetch through its own commands


class IgnoreRules:
    """Paths are relative to the root and start with `./`, so that git takes none for pathspec magic.

    With `git_folder`, an empty repository is made there to stand in for the root's. Raises HookError.
    """

    def __init__(self, root: Path, git_folder: Path | None = None) -> None:
        self._root = root
        self._options = [f"--git-dir={git_folder}"] if git_folder else []
        if git_folder and not (git_folder / "HEAD").exists():
            for name in ("objects", "refs"):
                (git_folder / name).mkdir(parents=True, exist_ok=True)
            (git_folder / "HEAD").write_text("ref: refs/heads/main\n")

    def ignored(self, paths: Collection[str]) -> set[str]:
        if not paths:
            return set()
        found = self._git("check-ignore", "-z", "--stdin", "--no-index", stdin="\0".join(paths))
        return set(found) - self._tracked_anyway if found else set()

    def tracked(self, *pathspecs: str, only_ignored: bool = False) -> list[str]:
        """What the index lists, with no `./`."""
        ignored = ["--ignored", "--exclude-standard"] if only_ignored else []
        return self._git("ls-files", "-z", "--cached", *ignored, "--", *pathspecs)

    def untracked(self, folder: str) -> list[str]:
        """What is below `folder` and neither tracked nor ignored. A nested repository is `name/`."""
        return self._git(
            "--literal-pathspecs", "ls-files", "-z", "-o", "--exclude-standard", "--", f"./{folder}"
        )

    @cached_property
    def _tracked_anyway(self) -> set[str]:
        forced = self.tracked(only_ignored=True)
        return {f"./{path}" for name in forced for path in (name, *Path(name).parents)}

    def _git(self, *words: str, stdin: str = "") -> list[str]:
        try:
            done = subprocess.run(
                [*SAFE_GIT, *self._options, f"--work-tree={self._root}", *words],
                cwd=self._root,
                env=git_environment(),
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=GIT_SECONDS,
                start_new_session=True,
            )
        except OSError as error:
            raise HookError(f"git cannot be run ({error.strerror})") from error
        except subprocess.TimeoutExpired:
            raise HookError(f"git did not answer within {GIT_SECONDS} s") from None
        if done.returncode not in (0, 1):  # 1: nothing is ignored
            raise HookError(f"git says: {one_line(done.stderr.decode(errors='replace'), 200)}")
        return os.fsdecode(done.stdout).split("\0")[:-1]
