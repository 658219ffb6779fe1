"""A transcript as text, for a model that judges whether the work is done."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hooks_core.support.text import compact_json, cut

LIMIT = 60_000
_MESSAGE_LIMIT = 8_000
_TOOL_LIMIT = 2_000
_LEFT_OUT = "[Earlier messages are left out.]"


def conversation_text(transcript: Path | None) -> str:
    """Its first message, which holds the task, and as many of its last as fit. Empty if there is none."""
    parts: list[str] = []
    if transcript:
        with suppress(OSError), transcript.open("rb") as lines:
            parts = [part for line in lines for part in _parts(line)]
    room, start = LIMIT - _MESSAGE_LIMIT, len(parts)
    while start > 1 and (room := room - len(parts[start - 1])) >= 0:
        start -= 1
    return "\n\n".join([*parts[:1], *([_LEFT_OUT] if start > 1 else []), *parts[max(start, 1) :]])


def _parts(line: bytes) -> Iterator[str]:
    if not line.startswith((b'{"type":"user",', b'{"type":"assistant",')):
        return
    with suppress(ValueError, LookupError, TypeError):  # a torn line
        message = json.loads(line)["message"]
        for block in _blocks(message["content"]):
            if block["type"] == "text":
                yield f"{message['role'].title()}: {cut(block['text'], _MESSAGE_LIMIT)}"
            elif block["type"] == "tool_use":
                yield f"Call of {block['name']}: {cut(compact_json(block['input']), _TOOL_LIMIT)}"
            elif block["type"] == "tool_result":
                text = "\n".join(part.get("text", "") for part in _blocks(block["content"]))
                # A test run's summary is at its end.
                if len(text) > _TOOL_LIMIT:
                    text = f"{text[: _TOOL_LIMIT // 2]}\n[…]\n{text[-_TOOL_LIMIT // 2 :]}"
                yield f"{'Error' if block.get('is_error') else 'Result'}: {text}"


def _blocks(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
