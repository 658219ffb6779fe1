"""A model's arguments as it meant them: "2" for a number is 2, and a name that the tool lacks is said."""

import json
from contextlib import suppress

from hooks_core.domain.tools import TOOLS
from hooks_core.support.text import Json, one_line
from matcha_tui.agent.model.interface import ToolSpec

_TYPES: dict[str, tuple[type, ...]] = {
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_HOOKS_ONLY = {"answers"}
"""A model must not answer its own questions in the user's name."""


def as_meant(input: Json, spec: ToolSpec) -> Json:
    schemas = spec.parameters.get("properties")
    if not isinstance(schemas, dict):
        return input
    return {key: _converted(value, schemas.get(key)) for key, value in input.items()}


def _converted(value: object, schema: object) -> object:
    wanted = schema.get("type") if isinstance(schema, dict) else None
    if wanted == "string":
        return str(value) if type(value) is int else value
    if not (isinstance(wanted, str) and wanted in _TYPES):
        return value
    meant = value
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            meant = json.loads(value.lower() if wanted == "boolean" else value, parse_constant=str)
    if wanted == "integer" and isinstance(meant, float) and meant.is_integer():
        meant = int(meant)
    return meant if type(meant) in _TYPES[wanted] else value


def unknown_argument(input: Json, spec: ToolSpec) -> str:
    """Running without it could do what the model meant to avoid. Other tools check their own."""
    if (shape := TOOLS.get(spec.name)) is None:
        return ""
    offered = list(spec.parameters["properties"])
    known = {*offered, *shape.required, *shape.optional} - _HOOKS_ONLY
    unknown = [key for key, value in input.items() if key not in known and value is not None]
    if not unknown:
        return ""
    from difflib import get_close_matches

    close = get_close_matches(unknown[0], offered, n=1)
    hint = f"Did you mean {close[0]}? " if close else ""
    return f"it has no {one_line(', '.join(unknown))}. {hint}It takes {', '.join(offered) or 'none'}."
