"""An MCP server's tool, as the agent calls it."""

import asyncio
import json
from collections.abc import Awaitable, Callable

import mcp.types as types
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from hooks_core.domain.events import McpTool, ToolCall, ToolResult
from hooks_core.domain.parts import Image
from hooks_core.support.text import Json, compact_json, cut, encodable, one_line
from matcha_tui.agent.model.interface import ToolSpec
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext, ToolError
from matcha_tui.agent.tools.images import MAX_IMAGES, fit_encoded
from matcha_tui.agent.tools.output import trim

DESCRIPTION_LIMIT = 4000
SCHEMA_LIMIT = 100_000
CallServer = Callable[[str, Json, Callable[[str], None]], Awaitable[Json]]


class ServerTool(Tool):
    effect = Effect.RUN

    def __init__(self, call_server: CallServer, listed: types.Tool, name: str, origin: McpTool) -> None:
        self._call_server, self._listed = call_server, listed
        self.mcp = origin
        self.spec = ToolSpec(
            name,
            cut(encodable(listed.description or listed.title or listed.name), DESCRIPTION_LIMIT),
            # OpenAI refuses the whole request over one object schema with no properties.
            {"type": "object", "properties": {}} | listed.input_schema,
        )

    def input_error(self, input: Json) -> str:
        schema = self._listed.input_schema
        try:
            # With a registry of its own, the validator never fetches a `$ref`.
            validator = validator_for(schema, default=Draft202012Validator)(schema, registry=Registry())
            fault = best_match(validator.iter_errors(input))
        except Exception:  # a schema that we cannot apply is left to the server
            return ""
        if fault is None:
            return ""
        place = ".".join(map(str, fault.absolute_path))
        return one_line(f"{place}: {fault.message}" if place else fault.message, 500)

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        result = await self._call_server(self._listed.name, call.input, context.on_output)
        text, images = await asyncio.to_thread(_read_result, result)
        return ToolResult(
            text=trim(encodable(text)), images=images, failed=bool(result.get("isError")), raw=result
        )


def usable_tool(entry: object) -> Json | None:
    """The parts of a listed tool that Matcha uses; None if it could not be offered to a model."""
    if not (isinstance(entry, dict) and isinstance(entry.get("name"), str) and entry["name"]):
        return None
    schema = entry.get("inputSchema") or {}
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        return None
    schema = {key: value for key, value in schema.items() if value is not None} | {"type": "object"}
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if not (
        isinstance(properties, dict)
        and all(isinstance(each, dict | bool) for each in properties.values())
        and isinstance(required, list)
        and all(isinstance(each, str) for each in required)
        and isinstance(schema.get("$schema", ""), str)
        and len(compact_json(schema)) <= SCHEMA_LIMIT
    ):
        return None
    texts = {key: entry[key] for key in ("name", "title", "description") if isinstance(entry.get(key), str)}
    return texts | {"inputSchema": schema}


def _read_result(result: Json) -> tuple[str, tuple[Image, ...]]:
    parts, images = [], list[Image]()
    for block in result.get("content", []):
        held = block.get("resource", block)
        data = held.get("data") or held.get("blob")
        if not (data and str(held.get("mimeType")).startswith("image/")):
            parts.append(_block_text(block))
        elif len(images) == MAX_IMAGES:
            parts.append(f"[An image is left out: a result can hold {MAX_IMAGES}.]")
        else:
            try:
                fitted = fit_encoded(data)
                images.append(fitted.image)
                parts.append(fitted.caption)
            except ToolError as error:
                parts.append(f"[{error}]")
    if "structuredContent" in result and not any(_says(part, result["structuredContent"]) for part in parts):
        parts.append(compact_json(result["structuredContent"]))
    return "\n".join(parts) or "The tool returned nothing.", tuple(images)


def _says(text: str, structured: object) -> bool:
    """Most servers repeat the structured result as text, and the SDKs wrap a plain one in `result`."""
    try:
        return structured in ({"result": text}, value := json.loads(text), {"result": value})
    except (ValueError, RecursionError):
        return structured == {"result": text}


def _block_text(block: Json) -> str:
    held: Json = block.get("resource", block)
    if "text" in held:
        return str(held["text"])
    if block.get("type") == "resource_link":
        return f"[{block['name']}]({block['uri']})"
    return f"[{held.get('mimeType', 'binary')} content, which Matcha does not pass on]"
