"""Describing a built-in tool to the model, from the arguments that hooks know it by."""

from hooks_core.domain.tools import TOOLS
from matcha_tui.agent.model.interface import ToolSpec

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean"}


def builtin_spec(name: str, summary: str, /, **arguments: str) -> ToolSpec:
    """`arguments` holds a description for each of the tool's arguments."""
    shape = TOOLS[name]
    properties = {
        key: {"type": _JSON_TYPES[kind], "description": arguments[key]}
        for key, kind in (shape.required | shape.optional).items()
    }
    return ToolSpec(
        name, summary, {"type": "object", "properties": properties, "required": [*shape.required]}
    )
