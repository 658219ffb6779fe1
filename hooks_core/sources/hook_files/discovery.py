"""Where hook files may be, in hook order."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from pathlib import Path

from hooks_core.dialects import DIALECT_NAMES, dialect_named
from hooks_core.dialects.common.settings import files_named
from hooks_core.domain.hook import OWN_DIALECT, Origin, Problem, Scope
from hooks_core.sources.plugins.added import plugin_dialect
from hooks_core.sources.preferences import Preferences
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places, real_paths


@lazy_dataclass()
class Discovery:
    origins: list[Origin] = field(default_factory=list)
    """Every place of a hook file, existing or not."""
    folders: list[Path] = field(default_factory=list)
    """The folders in which a new file may be a hook file."""
    problems: list[Problem] = field(default_factory=list)


def discover(places: Places, preferences: Preferences, of_plugins: Sequence[Origin] = ()) -> Discovery:
    found = Discovery()
    for name in DIALECT_NAMES:
        found.origins += _managed(name, places, found)
    found.origins += [origin for origin in of_plugins if origin.managed]
    if preferences.load_user_folder:
        found.origins += _folder(places.user_hooks, "user", places.root, found)
    added = [origin for path in preferences.added_paths for origin in _added(Path(path), places, found)]
    for name in DIALECT_NAMES:
        files = dialect_named(name).user_files(places)
        named = [Origin(path, "user", name, places.root) for path in files]
        named += _rule_files(named[0], found)
        extra = [
            origin for origin in (*added, *of_plugins) if (origin.dialect, origin.scope) == (name, "user")
        ]
        found.origins += extra + named if name == OWN_DIALECT else named + extra
    for name in DIALECT_NAMES:
        for folder in places.project_folders:
            if name == OWN_DIALECT:
                found.origins += _folder(folder / ".matcha" / "hooks", "project", folder, found)
            named = [
                Origin(path, "project", name, folder) for path in dialect_named(name).project_files(folder)
            ]
            found.origins += named + _rule_files(named[0], found)
    if places.main:  # Git does not carry this file over to a worktree
        local = dialect_named("claude").project_files(places.main)[-1]
        found.origins.append(Origin(local, "project", "claude", places.root, only_rules=True))
    found.origins += [origin for origin in of_plugins if origin.scope == "project"]
    found.origins = _each_file_once(found.origins)
    return found


def _managed(name: str, places: Places, found: Discovery) -> list[Origin]:
    dialect = dialect_named(name)
    folder = dialect.system_folder()
    found.folders.append(folder)
    if not os.path.isdir(folder):
        return []
    found.folders += [(folder / pattern).parent for pattern in dialect.managed]
    return [Origin(path, "user", name, places.root, managed=True) for path in dialect.managed_files()]


def _rule_files(settings: Origin, found: Discovery) -> list[Origin]:
    if not (name := dialect_named(settings.dialect).rule_files):
        return []
    pattern = settings.path.parent / name
    found.folders.append(pattern.parent)
    return [replace(settings, path=path) for path in files_named(pattern)]


def _added(path: Path, places: Places, found: Discovery) -> Iterator[Origin]:
    if os.path.isdir(path):
        if not plugin_dialect(path):
            yield from _folder(path, "user", places.root, found, added=path)
    else:
        if not os.path.lexists(path):
            message = "This added path is gone, so its hooks do not run. Put it back, or use /hooks-remove."
            found.problems.append(Problem(path, message))
        yield Origin(path, "user", OWN_DIALECT, places.root, added=path)


def _folder(
    path: Path, scope: Scope, folder: Path, found: Discovery, added: Path | None = None
) -> list[Origin]:
    found.folders.append(path)
    try:
        files = sorted(path.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        found.problems.append(Problem(path, f"The folder cannot be read: {error.strerror}."))
        return []
    # Dotfiles are editors' swap files and macOS's resource forks.
    files = [file for file in files if file.name.lower().endswith(".json") and not file.name.startswith(".")]
    return [Origin(file, scope, OWN_DIALECT, folder, added) for file in files]


def _each_file_once(origins: list[Origin]) -> list[Origin]:
    first: dict[tuple[object, ...], Origin] = {}
    for origin, real in zip(origins, real_paths(origin.path for origin in origins), strict=True):
        first.setdefault((real, origin.dialect, origin.within), origin)
    return list(first.values())
