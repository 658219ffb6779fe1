"""Matcha's messages as pydantic-ai's, and its responses as Matcha's replies."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from hooks_core.text import Json, encodable, one_line
from matcha_tui.agent.model.interface import Message, Reply, RequestedCall, ToolReturn, Usage, UserText

NATIVE_VERSION = 1
_ORIGIN = ("provider_name", "provider_url", "canonical_system", "model_name", "provider_response_id")
_MARKS = ("id", "signature", "provider_name", "provider_details")
_PARTS: dict[str, tuple[type[Any], tuple[str, ...]]] = {
    "text": (TextPart, ("content",)),
    "thinking": (ThinkingPart, ("content",)),
    "tool-call": (ToolCallPart, ("tool_name", "args", "tool_call_id")),
}


def to_messages(history: Sequence[Message]) -> list[ModelMessage]:
    messages: list[ModelMessage] = []
    for message in history:
        if isinstance(message, Reply):
            if message.text or message.calls:  # providers refuse an empty turn
                messages.append(_response(message))
        elif messages and isinstance(last := messages[-1], ModelRequest):
            last.parts = [*last.parts, _request_part(message)]
        else:
            messages.append(ModelRequest([_request_part(message)]))
    return messages


def _request_part(message: UserText | ToolReturn) -> UserPromptPart | ToolReturnPart:
    text = encodable(message.text)
    if isinstance(message, UserText):
        return UserPromptPart(text)
    return ToolReturnPart(
        message.name, text, message.call_id, outcome="failed" if message.failed else "success"
    )


def _response(reply: Reply) -> ModelResponse:
    if reply.native and reply.native.get("version") == NATIVE_VERSION:
        with suppress(KeyError, TypeError, AttributeError):  # a damaged transcript loses only the signatures
            parts = [_PARTS[kind][0](**fields) for kind, fields in reply.native["parts"]]
            return ModelResponse(parts, **reply.native["origin"])
    text = [TextPart(encodable(reply.text))] if reply.text else []
    return ModelResponse([*text, *(ToolCallPart(c.name, c.arguments, c.id) for c in reply.calls)])


def to_reply(response: ModelResponse) -> Reply:
    truncated = response.finish_reason == "length"
    return Reply(
        text="\n\n".join(part.content for part in response.parts if isinstance(part, TextPart)),
        calls=tuple(_requested(part, truncated) for part in response.tool_calls),
        reasoning=response.thinking or "",
        usage=Usage(response.usage.input_tokens, response.usage.output_tokens, _cost(response)),
        truncated=truncated,
        native=_native(response),
    )


def _requested(part: ToolCallPart, truncated: bool) -> RequestedCall:
    try:
        return RequestedCall(part.tool_call_id, part.tool_name, part.args_as_dict(raise_if_invalid=True))
    except (ValueError, AssertionError):
        why = "were cut off at the output limit" if truncated else "are not a JSON object"
        malformed = f"The arguments {why}: {one_line(str(part.args), 200)}"
        part.args = {}  # some servers refuse a history that holds broken JSON
        return RequestedCall(part.tool_call_id, part.tool_name, {}, malformed)


def _cost(response: ModelResponse) -> float | None:
    try:
        return float(response.cost().total_price)
    except (LookupError, ValueError):
        return None


def _native(response: ModelResponse) -> Json | None:
    """The parts in their order and with their marks; None if the reply's own fields say it all."""
    parts = [part for part in response.parts if part.part_kind in _PARTS]
    if not any(_fields(part, _MARKS) for part in parts):
        return None
    kept = [[part.part_kind, _fields(part, _PARTS[part.part_kind][1] + _MARKS)] for part in parts]
    native = {"version": NATIVE_VERSION, "origin": _fields(response, _ORIGIN), "parts": kept}
    plain: Json = json.loads(json.dumps(native, default=str))
    return plain


def _fields(source: ModelResponsePart | ModelResponse, names: tuple[str, ...]) -> Json:
    return {name: value for name in names if (value := getattr(source, name, None)) is not None}
