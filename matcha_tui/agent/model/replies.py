"""pydantic-ai's responses as Matcha's replies, and back."""

import json
from contextlib import suppress
from typing import Any

from pydantic_ai.messages import ModelResponse, ModelResponsePart, TextPart, ThinkingPart, ToolCallPart
from pydantic_core import from_json

from hooks_core.support.text import Json, encodable, one_line
from matcha_tui.agent.model.interface import Reply, RequestedCall, Usage

NATIVE_VERSION = 1
_ORIGIN = ("provider_name", "provider_url", "canonical_system", "model_name", "provider_response_id")
_MARKS = ("id", "signature", "provider_name", "provider_details")
_PARTS: dict[str, tuple[type[Any], tuple[str, ...]]] = {
    "text": (TextPart, ("content",)),
    "thinking": (ThinkingPart, ("content",)),
    "tool-call": (ToolCallPart, ("tool_name", "args", "tool_call_id")),
}


def to_reply(response: ModelResponse, cost: float | None) -> Reply:
    truncated = response.finish_reason == "length"
    return Reply(
        text=encodable(response.text or ""),
        calls=tuple(_requested(part, truncated) for part in response.tool_calls),
        reasoning=encodable(response.thinking or ""),
        usage=Usage(response.usage.input_tokens, response.usage.output_tokens, cost),
        truncated=truncated,
        native=_native(response),
    )


def to_response(reply: Reply) -> ModelResponse:
    """The origin lets pydantic-ai keep one provider's signatures from another, after a model switch."""
    if reply.native:
        with suppress(LookupError, TypeError, ValueError):  # a damaged record loses only its signatures
            if reply.native["version"] == NATIVE_VERSION:
                parts = [_PARTS[kind][0](**fields) for kind, fields in reply.native["parts"]]
                return ModelResponse(parts, **reply.native["origin"])
    text = [TextPart(encodable(reply.text))] if reply.text.strip() else []
    calls = [ToolCallPart(call.name, _encodable_json(call.arguments), call.id) for call in reply.calls]
    return ModelResponse([*text, *calls])


def _requested(part: ToolCallPart, truncated: bool) -> RequestedCall:
    arguments: object = part.args or {}
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = from_json(encodable(arguments), allow_inf_nan=False)
    if isinstance(arguments, dict):
        return RequestedCall(part.tool_call_id, part.tool_name, arguments)
    why = "were cut off at the output limit" if truncated else "are not a JSON object"
    malformed = f"The arguments {why}: {one_line(encodable(str(part.args)), 200)}"
    part.args = {}  # some servers refuse a history that holds broken JSON
    return RequestedCall(part.tool_call_id, part.tool_name, {}, malformed)


def _native(response: ModelResponse) -> Json | None:
    """The parts in their order and with their marks; None if the reply's own fields say it all."""
    parts = [part for part in response.parts if part.part_kind in _PARTS]
    if not any(_fields(part, _MARKS) for part in parts):
        return None
    kept = [[part.part_kind, _fields(part, _PARTS[part.part_kind][1] + _MARKS)] for part in parts]
    return _encodable_json({"version": NATIVE_VERSION, "origin": _fields(response, _ORIGIN), "parts": kept})


def _fields(source: ModelResponsePart | ModelResponse, names: tuple[str, ...]) -> Json:
    return {name: value for name in names if (value := getattr(source, name, None)) is not None}


def _encodable_json(value: Json) -> Json:
    copy: Json = json.loads(encodable(json.dumps(value, ensure_ascii=False, default=str)))
    return copy
