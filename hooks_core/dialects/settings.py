"""Reading the parts of another tool's set-up that Matcha's own schema has no place for."""

import os
from pathlib import Path
from typing import TypeVar

from hooks_core.errors import InvalidHookError
from hooks_core.hook import Hook
from hooks_core.text import one_line

Value = TypeVar("Value", bool, int)


def moved_folder(variable: str, default: Path) -> Path:
    """A tool's own folder, which `variable` may move."""
    moved = os.environ.get(variable)
    return Path(os.path.expanduser(moved)).resolve() if moved else default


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
