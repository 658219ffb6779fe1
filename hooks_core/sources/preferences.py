"""The user's choices that belong in no hook file: added paths, and hooks switched on or off."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, field
from pathlib import Path

from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.stored import changing, read_stored, write_stored
from hooks_core.support.text import is_path

FORMAT_VERSION = 1


@lazy_dataclass()
class Preferences:
    added_paths: list[str] = field(default_factory=list)
    load_user_folder: bool = True
    switches: dict[str, bool] = field(default_factory=dict)
    """By hook id."""


def preferences_file(places: Places) -> Path:
    return places.matcha_home / "hook_preferences.json"


def read_preferences(places: Places) -> Preferences:
    stored = read_stored(preferences_file(places), FORMAT_VERSION) or {}
    paths, switches = stored.get("added_paths", []), stored.get("switches", {})
    are_paths = isinstance(paths, list) and all(isinstance(path, str) and is_path(path) for path in paths)
    if not (are_paths and isinstance(switches, dict)):
        raise UnreadableFileError('"added_paths" must be a list of paths, and "switches" an object.')
    return Preferences(paths, bool(stored.get("load_user_folder", True)), switches)


@contextmanager
def changing_preferences(places: Places) -> Iterator[Preferences]:
    with changing(path := preferences_file(places), places):
        yield (preferences := read_preferences(places))
        write_stored(path, FORMAT_VERSION, asdict(preferences))
