"""Reading the parts of another tool's set-up that Matcha's own schema has no place for."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from hooks_core.domain.hook import Hook
from hooks_core.support.documents import read_document
from hooks_core.support.errors import InvalidHookError, UnreadableFileError
from hooks_core.support.fingerprints import stamp
from hooks_core.support.text import Json, compact_json, encodable, one_line

Value = TypeVar("Value", bool, int)


def moved_folder(variable: str, default: Path) -> Path:
    """A tool's own folder, which `variable` may move."""
    moved = os.environ.get(variable)
    return Path(os.path.expanduser(moved)).resolve() if moved else default


def files_named(pattern: Path) -> list[Path]:
    """The path itself, or if its name has a `*`, the files that fit. Dotfiles are editors' own."""
    if "*" not in pattern.name:
        return [pattern]
    try:
        found = sorted(pattern.parent.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError:
        return [pattern]  # reading it gives the reason
    return [path for path in found if path.match(pattern.name) and not path.name.startswith(".")]


def read_settings(path: Path) -> Json:
    """A settings file as it is now; empty if it is missing or broken, which loading reports."""
    return _parsed(path, stamp(path))


@lru_cache(maxsize=16)
def _parsed(path: Path, seen: object) -> Json:
    try:
        return read_document(path)
    except (FileNotFoundError, UnreadableFileError):
        return {}


def variables_in(env: object) -> dict[str, str]:
    """An `env` object as text, without the pairs that no environment can hold."""
    pairs = env.items() if isinstance(env, dict) else ()
    texts = {name: value if isinstance(value, str) else compact_json(value) for name, value in pairs}
    return {
        encodable(name): encodable(value)
        for name, value in texts.items()
        if name and "=" not in name and "\0" not in name + value
    }


def extra_field(hook: Hook, key: str, kind: type[Value]) -> Value | None:
    """A switch or number of the handler's that only its own tool has. It may be in quotes."""
    written = hook.action.get(key)
    if written is None or type(written) is kind:
        return written
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(kind).validate_python(written)
    except ValidationError:
        wanted = "true or false" if kind is bool else "a whole number"
        raise InvalidHookError(
            f'"{key}" is {one_line(repr(written), 60)}, but it must be {wanted}.'
        ) from None
