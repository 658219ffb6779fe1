"""Replies stored as pydantic-ai's parts (`native` version 1), as the items of each format."""

import json
from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

from hooks_core.support.text import Json, compact_json
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.formats.base import present

Parts = list[tuple[str, Json]]


def released_items(native: Json, setup: Setup) -> list[Json] | None:
    """None if another provider made it. May raise anything if it is damaged."""
    origin, parts = native["origin"], native["parts"]
    # Version 1 sent signatures back by the provider's name alone, so the port does not count.
    is_same_host = urlsplit(origin["provider_url"]).hostname == urlsplit(setup.url).hostname
    if not is_same_host or origin["provider_name"] != setup.prefix.partition("-")[0]:
        return None
    return list(_CONVERTERS[setup.provider.format](parts))


def _arguments(part: Json) -> Json:
    arguments = part.get("args") or {}
    return dict(json.loads(arguments) if isinstance(arguments, str) else arguments)


def _written_arguments(part: Json) -> str:
    arguments = part.get("args") or {}
    return arguments if isinstance(arguments, str) else compact_json(arguments)


def _details(part: Json) -> Json:
    return part.get("provider_details") or {}


def _anthropic(parts: Parts) -> Iterator[Json]:
    for kind, part in parts:
        if kind == "text":
            yield {"type": "text", "text": part["content"]}
        elif kind == "tool-call":
            id, name = part["tool_call_id"], part["tool_name"]
            yield {"type": "tool_use", "id": id, "name": name, "input": _arguments(part)}
        elif part.get("id") == "redacted_thinking":
            yield {"type": "redacted_thinking", "data": part["signature"]}
        elif part.get("signature"):
            yield {"type": "thinking", "thinking": part["content"], "signature": part["signature"]}


def _responses(parts: Parts) -> Iterator[Json]:
    # Matcha no longer has responses stored, so an id is of use only with the sealed reasoning that it names.
    sealed = {part.get("id"): part["signature"] for _, part in parts if part.get("signature")}
    has_ids = bool(sealed)
    for kind, part in parts:
        id = present(id=has_ids and part.get("id"))
        if kind == "text":
            text = [{"type": "output_text", "text": part["content"], "annotations": []}]
            content = {"content": text, "status": "completed"} if id else {"content": part["content"]}
            phase = present(phase=_details(part).get("phase"))
            yield {"type": "message", "role": "assistant", **id, **content, **phase}
        elif kind == "tool-call":
            call = {"call_id": part["tool_call_id"], "name": part["tool_name"]}
            yield {"type": "function_call", **id, **call, "arguments": _written_arguments(part)}
        elif signature := sealed.pop(part.get("id"), None):
            texts = [other["content"] for _, other in parts if other.get("id") == part["id"]]
            summary = [{"type": "summary_text", "text": text} for text in texts if text]
            yield {"type": "reasoning", **id, "summary": summary, "encrypted_content": signature}


def _chat(parts: Parts) -> Iterator[Json]:
    message: Json = {"role": "assistant", "content": None}
    for kind, part in parts:
        details = _details(part)
        if kind == "tool-call":
            function = {"name": part["tool_name"], "arguments": _written_arguments(part)}
            call = {"id": part["tool_call_id"], "type": "function", "function": function}
            if signature := details.get("thought_signature"):
                call["extra_content"] = {"google": {"thought_signature": signature}}
            message.setdefault("tool_calls", []).append(call)
        elif kind == "thinking" and "type" in details:
            message.setdefault("reasoning_details", []).append(_reasoning_detail(part))
        elif (field := "content" if kind == "text" else part.get("id")) == "content" and kind != "text":
            continue  # it came between <think> tags
        elif field in ("content", "reasoning", "reasoning_content"):
            message[field] = (message.get(field) or "") + part["content"]
    yield message


def _reasoning_detail(part: Json) -> Json:
    detail = {key: value for key, value in _details(part).items() if value is not None}
    text, signature = part["content"], part.get("signature")
    fields = {"reasoning.encrypted": {"data": signature}, "reasoning.summary": {"summary": text}}
    own = fields.get(detail["type"], {"text": text, **present(signature=signature)})
    return detail | present(id=part.get("id")) | own


def _gemini(parts: Parts) -> Iterator[Json]:
    for kind, part in parts:
        signature = present(thoughtSignature=_details(part).get("thought_signature"))
        if kind == "tool-call":
            call = {"id": part["tool_call_id"], "name": part["tool_name"], "args": _arguments(part)}
            yield {"functionCall": call, **signature}
        elif part["content"] or signature:
            yield {"text": part["content"], **present(thought=kind == "thinking"), **signature}


_CONVERTERS: dict[str, Callable[[Parts], Iterator[Json]]] = {
    "anthropic": _anthropic,
    "responses": _responses,
    "chat": _chat,
    "gemini": _gemini,
}
