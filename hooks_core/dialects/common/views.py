"""Showing Matcha's tool calls in another tool's shape, and reading rewrites back."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects.common.reply import blocking
from hooks_core.domain.events import ToolCall
from hooks_core.domain.tools import TOOLS, target_path
from hooks_core.domain.verdict import Answer
from hooks_core.support.text import Json, one_line

MAX_FILE_BYTES = 50 << 20


class BadRewriteError(Exception):
    """A hook's new input cannot be put in the shape of Matcha's tool."""


def file_text(call: ToolCall) -> str | None:
    """What the call's file holds now; None if it is missing, unreadable, huge or no plain file."""
    path = target_path(call)
    try:
        if path is None or not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            return None
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return None


def argument(call: ToolCall, key: str) -> str:
    value = call.input.get(key)
    return value if isinstance(value, str) else ""


def edited(call: ToolCall, text: str) -> str:
    """`text` as the edit `call` would leave it."""
    count = -1 if call.input.get("replace_all") else 1
    return text.replace(argument(call, "old_string"), argument(call, "new_string"), count)


def path_or_null(path: Path | None) -> str | None:
    return str(path) if path else None


def renamed(arguments: Json, names: Mapping[str, str]) -> Json:
    return {names.get(key, key): value for key, value in arguments.items()}


def inverted(names: Mapping[str, str]) -> dict[str, str]:
    return {theirs: ours for ours, theirs in names.items()}


def changes(sent: Json, rewrite: Json) -> Json:
    """The keys of a merging rewrite that differ from what the hook was sent."""
    return {key: value for key, value in rewrite.items() if sent.get(key) != value}


def in_folder(call: ToolCall, changed: Json, *folder_keys: str) -> Json:
    """A shell rewrite with its working folder as a `cd`, since Matcha's shell has no such argument."""
    rest = {key: value for key, value in changed.items() if key not in folder_keys}
    folder = next(filter(None, map(changed.get, folder_keys)), None)
    command = (call.input | rest).get("command")
    if folder is None or not isinstance(command, str):
        return rest
    return rest | {"command": f"cd -- {shlex.quote(str(folder))} || exit\n{command}"}


def merged(call: ToolCall, changed: Json) -> Json:
    """The call's input with `changed` laid over it."""
    if shape := TOOLS.get(call.name):
        known = shape.required | shape.optional | call.input
        # Running without an argument that the hook set could do what it meant to prevent.
        if unknown := [key for key, value in changed.items() if key not in known and value]:
            raise BadRewriteError(f"{call.name} takes no {one_line(', '.join(unknown))}")
    return call.input | changed


def rewriting(answer: Answer, rewrite: object, translate: Callable[[Json], Json]) -> Answer:
    """`answer` with the hook's new input in Matcha's shape; a block if it does not fit."""
    if rewrite is None:
        return answer
    try:
        if not isinstance(rewrite, dict):
            raise BadRewriteError("it must be an object")
        return replace(answer, updated_input=translate(rewrite))
    except BadRewriteError as error:
        return blocking(answer, f"The hook's rewrite does not fit the tool: {error}.")
