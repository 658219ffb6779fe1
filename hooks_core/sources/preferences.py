"""The user's choices that belong in no hook file: added paths, and hooks switched on or off."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, field
from pathlib import Path

from hooks_core.support.atomic import locked, replace_file
from hooks_core.support.documents import read_document
from hooks_core.support.errors import HookError, UnreadableFileError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places, refuse_inside_session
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
    try:
        stored = read_document(preferences_file(places))
    except FileNotFoundError:
        return Preferences()
    if stored.get("version") != FORMAT_VERSION:
        raise UnreadableFileError(
            "Its version is not one that this Matcha reads. Upgrade Matcha, or delete it."
        )
    paths, switches = stored.get("added_paths", []), stored.get("switches", {})
    are_paths = isinstance(paths, list) and all(isinstance(path, str) and is_path(path) for path in paths)
    if not (are_paths and isinstance(switches, dict)):
        raise UnreadableFileError('"added_paths" must be a list of paths, and "switches" an object.')
    return Preferences(paths, bool(stored.get("load_user_folder", True)), switches)


@contextmanager
def changing_preferences(places: Places) -> Iterator[Preferences]:
    refuse_inside_session()
    path = preferences_file(places)
    with locked(path, places):
        try:
            preferences = read_preferences(places)
        except UnreadableFileError as error:
            raise HookError(f"{places.short(path)}: {error} Nothing was changed.") from None
        yield preferences
        text = json.dumps({"version": FORMAT_VERSION} | asdict(preferences), indent=2)
        replace_file(path, f"{text}\n".encode())
