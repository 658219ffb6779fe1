"""Matcha's messages as pydantic-ai's, and back."""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)

from hooks_core.support.text import Json, encodable
from matcha_tui.agent.model.interface import Reply, RequestedCall, ToolReturn, UserText
from matcha_tui.agent.model.wire.exchange import Received, Tokens, finish_of, requested_call

NATIVE_VERSION = 1
_ORIGIN = ("provider_name", "provider_url", "canonical_system", "model_name", "provider_response_id")
_MARKS = ("id", "signature", "provider_name", "provider_details")
_PARTS: dict[str, tuple[type[Any], tuple[str, ...]]] = {
    "text": (TextPart, ("content",)),
    "thinking": (ThinkingPart, ("content",)),
    "tool-call": (ToolCallPart, ("tool_name", "args", "tool_call_id")),
}


def to_received(response: ModelResponse) -> Received:
    usage, reason = response.usage, str((response.provider_details or {}).get("finish_reason", ""))
    finish = finish_of(reason, finish_of(response.finish_reason))
    # Some servers give no finish reason, but their usage comes last.
    if response.state == "incomplete" or not (reason or usage.output_tokens):
        finish = "cut"
    truncated = finish == "length"
    calls = tuple(_requested(part, truncated and part is response.parts[-1]) for part in response.tool_calls)
    text, reasoning = encodable(response.text or ""), encodable(response.thinking or "")
    reply = Reply(text, calls, reasoning, truncated=truncated, native=_native(response))
    tokens = Tokens(
        usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens
    )
    return Received(reply, finish, reason, tokens, response.model_name or "")


def to_request(said: Sequence[UserText | ToolReturn]) -> ModelRequest:
    return ModelRequest([_request_part(message) for message in said])


def _request_part(message: UserText | ToolReturn) -> UserPromptPart | ToolReturnPart:
    text = encodable(message.text)
    images = [BinaryContent(base64.b64decode(i.data), media_type=i.media_type) for i in message.images]
    content: str | list[UserContent] = [text, *images] if images else text
    if isinstance(message, UserText):
        return UserPromptPart(content)
    return ToolReturnPart(
        message.name, content, message.call_id, outcome="failed" if message.failed else "success"
    )


def to_response(reply: Reply) -> ModelResponse:
    """The origin lets pydantic-ai keep one provider's signatures from another, after a model switch."""
    if reply.native:
        with suppress(LookupError, TypeError, ValueError):  # a damaged record loses only its signatures
            if reply.native["version"] == NATIVE_VERSION:
                parts = [_PARTS[kind][0](**fields) for kind, fields in reply.native["parts"]]
                response = ModelResponse(parts, **reply.native["origin"])
                if len(response.tool_calls) == len(reply.calls):
                    return response
    text = [TextPart(encodable(reply.text))] if reply.text.strip() else []
    calls = [ToolCallPart(call.name, _encodable_json(call.arguments), call.id) for call in reply.calls]
    return ModelResponse([*text, *calls])


def _requested(part: ToolCallPart, cut_off: bool) -> RequestedCall:
    call = requested_call(part.tool_call_id, part.tool_name, part.args, cut_off=cut_off)
    if call.malformed:
        part.args = {}  # some servers refuse a history that holds broken JSON
    return call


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
