"""Describing a tool to the model: a built-in one, from the arguments that hooks know it by."""

from hooks_core.domain.tools import TOOLS
from hooks_core.support.text import Json
from matcha_tui.agent.model.interface import ToolSpec

TEXT: Json = {"type": "string"}
_JSON_TYPES = {str: "string", int: "integer", bool: "boolean"}


def tool_spec(name: str, description: str, properties: Json, *required: str) -> ToolSpec:
    return ToolSpec(name, description, {"type": "object", "properties": properties, "required": [*required]})


def builtin_spec(name: str, summary: str, /, **arguments: str) -> ToolSpec:
    """`arguments` holds a description for each of the tool's arguments."""
    shape = TOOLS[name]
    properties = {
        key: {"type": _JSON_TYPES[kind]} | ({"description": arguments[key]} if arguments[key] else {})
        for key, kind in (shape.required | shape.optional).items()
    }
    return tool_spec(name, summary, properties, *shape.required)
