"""The `mcp_tool` handler: a tool of a running MCP server, whose text is read as a command's stdout."""

import re
from typing import Any

from hooks_core.dialects import dialect_named
from hooks_core.domain.events import Event
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Output
from hooks_core.handlers.context import Handled, RunContext, failed
from hooks_core.support.documents import with_texts
from hooks_core.support.text import Json, compact_json, one_line

_FIELD = re.compile(r"\$\{([A-Za-z_][\w.-]*)\}")


async def run(hook: Hook, event: Event, context: RunContext) -> Handled:
    if context.host is None:
        return failed("An mcp_tool hook runs only in a chat, which starts its server.")
    dialect = dialect_named(hook.dialect)
    payload = dialect.encode(hook, event, context.places)
    arguments = with_texts(hook.input, lambda text: _filled(text, payload, dialect.keeps_field_types))
    result = await context.host.call_mcp(hook.server, hook.tool, arguments)
    text = "\n".join(block["text"] for block in result.get("content", ()) if block.get("type") == "text")
    if not text and "structuredContent" in result:
        text = compact_json(result["structuredContent"])
    if result.get("isError"):
        return failed(
            f"The tool reported an error: {one_line(text, 300)}", Output(exit_code=None, stdout=text)
        )
    output = Output(exit_code=0, stdout=text)
    return Handled(dialect.decode(hook, event, output, context.places), output)


def _filled(text: str, payload: Json, keeps_types: bool) -> Any:
    """With each `${tool_input.file_path}` and its like taken from the payload."""
    if keeps_types and (whole := _FIELD.fullmatch(text)):
        return _field(payload, whole[1])
    return _FIELD.sub(lambda found: _as_text(_field(payload, found[1])), text)


def _field(payload: Any, path: str) -> Any:
    for key in path.split("."):
        if isinstance(payload, list) and key.isdecimal() and int(key) < len(payload):
            payload = payload[int(key)]
        else:
            payload = payload.get(key) if isinstance(payload, dict) else None
    return payload


def _as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else compact_json(value)
