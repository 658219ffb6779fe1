"""A scripted step as each provider streams it. A frame is an event's name, or None, and its data.

Each format gives the frames of the content, and apart from them the frames that end the reply.
"""

import base64
import json

from tests.support.scripted import pieces

SIGNATURE = base64.b64encode(b"sealed reasoning").decode()


def _argument_halves(arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return text[: len(text) // 2], text[len(text) // 2 :]


def _typed(kind, **fields):
    return kind, {"type": kind, **fields}


def anthropic(step, model, n):
    blocks = []
    if step.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(step.reasoning)]
        deltas.append({"type": "signature_delta", "signature": SIGNATURE})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if step.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces(step.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for index, (name, arguments) in enumerate(step.calls):
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _argument_halves(arguments)]
        blocks.append(({"type": "tool_use", "id": f"toolu_{n}_{index}", "name": name, "input": {}}, deltas))
    usage = {"input_tokens": step.input_tokens, "output_tokens": 1}
    message = {"id": f"msg_{n}", "type": "message", "role": "assistant", "model": model, "content": []}
    frames = [_typed("message_start", message=message | {"usage": usage})]
    for index, (block, deltas) in enumerate(blocks):
        frames.append(_typed("content_block_start", index=index, content_block=block))
        frames += [_typed("content_block_delta", index=index, delta=delta) for delta in deltas]
        frames.append(_typed("content_block_stop", index=index))
    reason = "max_tokens" if step.truncated else "tool_use" if step.calls else "end_turn"
    return frames, [
        _typed("message_delta", delta={"stop_reason": reason}, usage=usage),
        _typed("message_stop"),
    ]


def chat(step, model, n):
    def chunk(delta, finish=None, **fields):
        head = {"id": f"chatcmpl-{n}", "object": "chat.completion.chunk", "created": 1, "model": model}
        return None, head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], **fields}

    frames = [chunk({"role": "assistant"})]
    frames += [chunk({"reasoning_content": piece}) for piece in pieces(step.reasoning)]
    frames += [chunk({"content": piece}) for piece in pieces(step.text)]
    for index, (name, arguments) in enumerate(step.calls):
        first, second = _argument_halves(arguments)
        opening = {
            "id": f"call_{n}_{index}",
            "type": "function",
            "function": {"name": name, "arguments": first},
        }
        for part in (opening, {"function": {"arguments": second}}):
            frames.append(chunk({"tool_calls": [{"index": index, **part}]}))
    reason = "length" if step.truncated else "tool_calls" if step.calls else "stop"
    usage = {
        "prompt_tokens": step.input_tokens,
        "completion_tokens": 1,
        "total_tokens": step.input_tokens + 1,
    }
    return frames, [chunk({}, reason, usage=usage), (None, "[DONE]")]


def _response_items(step, n):
    """Each item as it starts, its deltas, and what it has gained at its end."""
    if step.reasoning:
        deltas = [("reasoning_summary_part.added", {"part": {"type": "summary_text", "text": ""}})]
        deltas += [("reasoning_summary_text.delta", {"delta": piece}) for piece in pieces(step.reasoning)]
        yield (
            {"type": "reasoning", "id": f"rs_{n}", "summary": []},
            [(kind, fields | {"summary_index": 0}) for kind, fields in deltas],
            {"summary": [{"type": "summary_text", "text": step.reasoning}], "encrypted_content": SIGNATURE},
        )
    if step.text:
        at = {"content_index": 0, "logprobs": []}
        yield (
            {"type": "message", "id": f"msg_{n}", "role": "assistant", "content": []},
            [("output_text.delta", at | {"delta": piece}) for piece in pieces(step.text)],
            {"content": [{"type": "output_text", "text": step.text, "annotations": []}]},
        )
    for index, (name, arguments) in enumerate(step.calls):
        ids, halves = {"id": f"fc_{n}_{index}", "call_id": f"call_{n}_{index}"}, _argument_halves(arguments)
        yield (
            {"type": "function_call", "name": name, "arguments": "", **ids},
            [("function_call_arguments.delta", {"delta": half}) for half in halves],
            {"arguments": "".join(halves)},
        )


def responses(step, model, n):
    response = {"id": f"resp_{n}", "object": "response", "created_at": 1, "model": model}
    frames = [_typed("response.created", response=response | {"status": "in_progress", "output": []})]
    output = []
    for index, (item, deltas, gained) in enumerate(_response_items(step, n)):
        output.append(item | gained | {"status": "completed"})
        events = [("output_item.added", {"item": item}), *deltas, ("output_item.done", {"item": output[-1]})]
        at = {"item_id": item["id"], "output_index": index}
        frames += [_typed(f"response.{kind}", **at, **fields) for kind, fields in events]
    status = "incomplete" if step.truncated else "completed"
    usage = {"input_tokens": step.input_tokens, "output_tokens": 1, "total_tokens": step.input_tokens + 1}
    response |= {"status": status, "output": output, "usage": usage}
    if step.truncated:
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    return frames, [_typed(f"response.{status}", response=response)]


def gemini(step, model, n):
    def chunk(part, **fields):
        usage = {"promptTokenCount": step.input_tokens, "candidatesTokenCount": 1}
        candidate = {"content": {"role": "model", "parts": [part]}, **fields}
        return None, {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}

    parts = [{"text": piece} for piece in pieces(step.text)]
    parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in step.calls]
    if step.reasoning:
        parts[0]["thoughtSignature"] = SIGNATURE
    parts[:0] = [{"text": piece, "thought": True} for piece in pieces(step.reasoning)]
    reason = "MAX_TOKENS" if step.truncated else "STOP"
    return [chunk(part) for part in parts], [chunk({"text": ""}, finishReason=reason)]


ROUTES = {
    "/messages": anthropic,
    "/chat/completions": chat,
    "/responses": responses,
    ":streamGenerateContent": gemini,
}
