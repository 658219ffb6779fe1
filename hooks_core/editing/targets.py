"""The files that an edit writes: which are allowed, and how they are replaced."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hooks_core.dialects import FOREIGN_DIALECTS, dialect_named
from hooks_core.editing.versions import Versions, current_bytes
from hooks_core.support.atomic import PRIVATE, replace_file
from hooks_core.support.errors import HookConflictError, HookError, UnreadableFileError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places

FOREIGN_FILE = "Matcha does not edit that file."


@lazy_dataclass(frozen=True)
class Target:
    """A file as it was at one moment."""

    path: Path
    real: Path
    """Where links led."""
    seen: bytes | None


def target_at(path: Path, places: Places, *, may_be_foreign: bool = False) -> Target:
    real = Path(os.path.realpath(path))
    if places.in_project(path) and not places.in_project(real):
        raise HookError(
            f"{places.short(path)} links outside the project, to {places.short(real)}, "
            "so Matcha does not write it."
        )
    if not may_be_foreign and real in _foreign_files(places, near=real):
        raise HookError(f"{FOREIGN_FILE} It is another tool's: {places.short(real)}")
    with naming_file(path, places):
        return Target(path, real, current_bytes(path))


def write_target(target: Target, data: bytes | None, cause: str, versions: Versions, places: Places) -> None:
    """Replace the file, or with None delete it, once what it holds has been kept."""
    with versions.keeping(target.path, target.seen, data, cause):
        if data is None:
            try:
                target.real.unlink(missing_ok=True)
            except OSError as error:
                raise HookError(f"Cannot delete {target.path}: {error.strerror}.") from error
        else:
            # A user's hooks may hold secrets; a project's are shared anyway.
            mode = 0o666 if places.in_project(target.path) else PRIVATE
            replace_file(target.real, data, new_mode=0o777 if data.startswith(b"#!") else mode)


@contextmanager
def naming_file(path: Path, places: Places, advice: str = "") -> Iterator[None]:
    """Say which file it is that cannot be read, and so will not be written."""
    try:
        yield
    except UnreadableFileError as error:
        raise HookError(f"{places.short(path)}: {error} Nothing was written. {advice}".rstrip()) from None


def _foreign_files(places: Places, near: Path) -> set[Path]:
    folders = [*places.project_folders, near.parent.parent]
    files = []
    for dialect in map(dialect_named, FOREIGN_DIALECTS):
        files += dialect.user_files(places)
        files += [path for folder in folders for path in dialect.project_files(folder)]
    return {Path(os.path.realpath(path)) for path in files}


def conflict_error(target: Target, places: Places) -> HookConflictError:
    name = places.short(target.path)
    return HookConflictError(f"{name} changed while the card was open. Nothing was written; try again.")
