"""An MCP server's tool, as the agent calls it."""

from collections.abc import Awaitable, Callable

import mcp.types as types
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from hooks_core.domain.events import McpTool, ToolCall, ToolResult
from hooks_core.support.text import Json, compact_json, cut, encodable, one_line
from matcha_tui.agent.model.interface import ToolSpec
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext
from matcha_tui.agent.tools.output import trim

DESCRIPTION_LIMIT = 4000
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
        return ToolResult(
            text=trim(encodable(_text_of(result))), failed=bool(result.get("isError")), raw=result
        )


def _text_of(result: Json) -> str:
    blocks: list[Json] = result.get("content", [])
    parts = [_block_text(block) for block in blocks]
    if "structuredContent" in result and not any(block.get("text") for block in blocks):
        parts.append(compact_json(result["structuredContent"]))
    return "\n".join(parts) or "The tool returned nothing."


def _block_text(block: Json) -> str:
    held: Json = block.get("resource", block)
    if "text" in held:
        return str(held["text"])
    if block.get("type") == "resource_link":
        return f"[{block['name']}]({block['uri']})"
    return f"[{held.get('mimeType', 'binary')} content, which Matcha does not pass on]"
