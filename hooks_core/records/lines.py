"""Records to JSON lines and back. Messages are in Claude Code's shape, so that its hooks can read them."""

import json
from collections.abc import Callable
from dataclasses import Field, fields
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, cast, get_args, get_origin

from hooks_core.domain.parts import Image, Part, Text, UnknownPart
from hooks_core.domain.runs import HookRun
from hooks_core.domain.tools import call_named, claude_names
from hooks_core.records.kinds import (
    TYPES,
    Record,
    ReplyRecord,
    ResultRecord,
    SessionRecord,
    Unreadable,
    UserRecord,
)
from hooks_core.support.errors import MatchaError
from hooks_core.support.text import Json, compact_json

VERSION = 1
MIGRATIONS: dict[int, Callable[[Json], Json]] = {}
"""By version: what turns one of its lines into a line of the next version."""

_PLAIN = {name: kind for kind, name in TYPES.items() if name not in ("user", "assistant")}


@cache
def _stored_fields(kind: type) -> list[Field[Any]]:
    return [field for field in fields(kind) if field.kw_only or TYPES[kind] in _PLAIN]


def to_line(record: Record, **stamp: str | None) -> str:
    line: Json = {"type": TYPES[type(record)]}
    match record:
        case UserRecord(parts):
            line["message"] = {"role": "user", "content": _content(parts)}
        case ResultRecord(id, parts, failed):
            block = {"type": "tool_result", "tool_use_id": id, "content": _content(parts), "is_error": failed}
            line["message"] = {"role": "user", "content": [block]}
        case ReplyRecord(parts, calls, model, input_tokens, output_tokens):
            blocks = [_block(part) for part in parts if part != Text("")]
            blocks += [
                {"type": "tool_use", "id": c.id, "name": claude_names(c)[0], "input": c.input} for c in calls
            ]
            line["message"] = {"role": "assistant", "content": blocks}
            if model is not None:
                usage = {"input_tokens": input_tokens, "output_tokens": output_tokens}
                line["message"] |= {"model": model, "usage": usage}
    for field in _stored_fields(cast(type, type(record))):
        if (value := getattr(record, field.name)) != field.default:
            line[field.name] = _plain(value)
    return compact_json(line | stamp)


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return [_block(item) if isinstance(item, Image) else item for item in value]
    return value.to_json() if isinstance(value, HookRun) else value


def _content(parts: tuple[Part, ...]) -> str | list[Json]:
    return parts[0].text if len(parts) == 1 and isinstance(parts[0], Text) else list(map(_block, parts))


def _block(part: Part) -> Json:
    match part:
        case Text(text):
            return {"type": "text", "text": text}
        case Image(media_type, data):
            return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}
    return part.block


class Reader:
    """Reads one file's lines, in order. Raises MatchaError only for a newer format."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.version = 1
        self.session_id = ""
        self.last_uuid: str | None = None

    def read_all(self, data: bytes) -> list[Record]:
        return [self.read(line) for line in data.split(b"\n") if line.strip()]

    def read(self, data: bytes) -> Record:
        try:
            line = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            return Unreadable("torn")
        if not isinstance(line, dict) or "type" not in line:
            return Unreadable("foreign")
        self.session_id, self.last_uuid = str(line.get("sessionId", "")), line.get("uuid")
        try:
            for version in range(self.version, VERSION):
                line = MIGRATIONS[version](line)
            record = _record(line)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            return Unreadable("damaged", str(line["type"]))
        if isinstance(record, SessionRecord):
            if record.version > VERSION:
                raise MatchaError(
                    f"{self._path} was written by a newer Matcha, in format {record.version}; "
                    f"this one reads up to {VERSION}. Upgrade to open it."
                )
            self.version = max(record.version, 1)
        return record


def _record(line: Json) -> Record:
    if line["type"] == "assistant":
        return _reply(line["message"], _fields(ReplyRecord, line))
    if line["type"] == "user":
        match line["message"]["content"]:
            case [{"tool_use_id": str(id)} as block]:
                parts, failed = _parts(block.get("content", [])), bool(block.get("is_error"))
                return ResultRecord(id, parts, failed, **_fields(ResultRecord, line))
            case content:
                return UserRecord(_parts(content), **_fields(UserRecord, line))
    kind = _PLAIN.get(line["type"])
    return kind(**_fields(kind, line)) if kind else Unreadable("unknown", str(line["type"]))


def _reply(message: Json, own: Json) -> ReplyRecord:
    parts, calls, usage = [], [], message.get("usage") or {}
    for block in _blocks(message["content"]):
        match block:
            case {"type": "tool_use", "name": str(name), "input": dict(input)}:
                calls.append(call_named(name, input, str(block.get("id", ""))))
            case _:
                parts.append(_part(block))
    tokens = int(usage.get("input_tokens") or 0), int(usage.get("output_tokens") or 0)
    return ReplyRecord(tuple(parts), tuple(calls), message.get("model"), *tokens, **own)


def _blocks(content: object) -> list[Any]:
    return content if isinstance(content, list) else [content]


def _parts(content: object) -> tuple[Part, ...]:
    return tuple(map(_part, _blocks(content)))


def _part(block: object) -> Part:
    match block:
        case str(text) | {"type": "text", "text": str(text)}:
            return Text(text)
        case {"type": "image", "source": {"type": "base64", "media_type": str(kind), "data": str(data)}}:
            return Image(kind, data)
    return UnknownPart(block if isinstance(block, dict) else {"value": block})


def _fields(kind: type, line: Json) -> Json:
    return {f.name: _typed(line[f.name], f.type) for f in _stored_fields(kind) if f.name in line}


def _typed(value: Any, hint: Any) -> object:
    """`value` as the type that a field declares. Raises TypeError."""
    if type(value) is hint or (hint is float and type(value) is int):
        return value
    if hint is HookRun:
        return HookRun.from_json(value)
    if hint is Image and isinstance(image := _part(value), Image):
        return image
    origin, options = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return None if value is None else _typed(value, options[0])
    if origin is tuple and isinstance(value, list):
        return tuple(_typed(item, options[0]) for item in value)
    if type(value) is origin or (origin is Literal and value in options):
        return value
    raise TypeError(hint)
