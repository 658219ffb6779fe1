"""Reading and changing the small files in which Matcha keeps the user's choices."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hooks_core.support.atomic import locked, replace_file
from hooks_core.support.documents import read_document
from hooks_core.support.errors import HookError, UnreadableFileError
from hooks_core.support.places import Places, refuse_inside_session
from hooks_core.support.text import Json


def read_stored(path: Path, version: int) -> Json | None:
    """None if there is no such file. Raises UnreadableFileError."""
    try:
        stored = read_document(path)
    except FileNotFoundError:
        return None
    if stored.get("version") != version:
        raise UnreadableFileError(
            "Its version is not one that this Matcha reads. Upgrade Matcha, or delete it."
        )
    return stored


def write_stored(path: Path, version: int, fields: Json) -> None:
    replace_file(path, f"{json.dumps({'version': version} | fields, indent=2)}\n".encode())


@contextmanager
def changing(path: Path, places: Places) -> Iterator[None]:
    """Around reading and writing a file that decides what runs. One that cannot be read is left alone."""
    refuse_inside_session()
    with locked(path, places):
        try:
            yield
        except UnreadableFileError as error:
            raise HookError(f"{places.short(path)}: {error} Nothing was changed.") from None


@contextmanager
def editing_toml(path: Path) -> Iterator[Any]:
    """The document, which is then written back with its comments. Raises UnreadableFileError."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    except (OSError, ValueError, TOMLKitError) as error:
        raise UnreadableFileError(str(error)) from error
    yield document
    replace_file(path, tomlkit.dumps(document).encode())
