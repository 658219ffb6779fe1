"""The stored chat: compact JSON lines, with messages in Claude Code's shape so that its hooks can read them.

The first line is `{"type":"session","version":1}`. Records of type `user` and `assistant` are the
messages; everything else has a type of its own, which a reader that does not know it skips.
"""

import fcntl
import json
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from hooks_core.domain.events import ToolCall
from hooks_core.domain.tools import claude_names
from hooks_core.support.atomic import PRIVATE, private_folder
from hooks_core.support.errors import HookError
from hooks_core.support.masking import redact
from hooks_core.support.places import Places
from hooks_core.support.text import Json, compact_json, one_line

VERSION = 1
# How the lines of a chat start, so that a list of chats parses next to nothing.
_TYPED = b'\n{"type":"user","message":{"role":"user","content":"'
_REPLY = b'\n{"type":"assistant",'
_USER_CALL = b'\n{"type":"user_call",'


def user_record(text: str) -> Json:
    return {"type": "user", "message": {"role": "user", "content": text}}


def assistant_record(text: str, calls: Sequence[ToolCall], **message: object) -> Json:
    content: list[Json] = [{"type": "text", "text": text}] if text else []
    content += [
        {"type": "tool_use", "id": call.id, "name": claude_names(call)[0], "input": call.input}
        for call in calls
    ]
    return {"type": "assistant", "message": {"role": "assistant", "content": content, **message}}


def result_record(call_id: str, text: str, *, failed: bool) -> Json:
    block = {"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": failed}
    return {"type": "user", "message": {"role": "user", "content": [block]}}


class Transcript:
    """One chat's file, open for appending. Its lock keeps a second Matcha from writing into it."""

    def __init__(self, path: Path, session_id: str, descriptor: int) -> None:
        self.path = path
        self.session_id = session_id
        self._descriptor = descriptor
        self._last_uuid: str | None = None

    @classmethod
    def create(cls, path: Path, session_id: str, start: bytes = b"") -> Self:
        """A new file, empty or holding the lines `start`. Raises OSError."""
        private_folder(path.parent)
        transcript = cls(path, session_id, _open_locked(path, os.O_CREAT | os.O_EXCL))
        try:
            if start:
                transcript._write(start)
            else:
                transcript.append({"type": "session", "version": VERSION})
        except OSError:
            transcript.close(discard=True)
            raise
        return transcript

    @classmethod
    def reopen(cls, path: Path) -> tuple[Self, list[Json]]:
        """A stored chat and its records. If another Matcha has it open, a copy under a new id."""
        try:
            try:
                transcript = cls(path, path.stem, _open_locked(path))
            except BlockingIOError:
                copy, data = new_chat_id(), path.read_bytes()
                transcript = cls.create(path.with_stem(copy), copy, data[: data.rfind(b"\n") + 1])
            try:
                return transcript, transcript._recover()
            except BaseException:
                transcript.close(discard=transcript.path != path)
                raise
        except OSError as error:
            raise HookError(f"Cannot open the chat in {path}: {error.strerror}.") from error

    def _recover(self) -> list[Json]:
        data = self.path.read_bytes()
        records = parse_records(data)
        if records and records[0].get("type") == "session" and records[0].get("version") != VERSION:
            raise HookError(f"{self.path} was written by another version of Matcha. Upgrade to resume it.")
        whole = data.rfind(b"\n") + 1
        if parse_records(data[whole:]):
            self._write(b"\n")
        elif whole < len(data):
            # Left in place, half a line would break every hook that reads the file with jq.
            os.ftruncate(self._descriptor, whole)
        self._last_uuid = records[-1].get("uuid") if records else None
        return records

    def append(self, record: Json) -> None:
        """Raises OSError, leaving the file as it was."""
        stamp = {
            "uuid": str(uuid.uuid4()),
            "parentUuid": self._last_uuid,
            "sessionId": self.session_id,
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        }
        self._write(redact(compact_json(record | stamp)).encode() + b"\n")
        self._last_uuid = stamp["uuid"]

    def _write(self, data: bytes) -> None:
        written = 0
        try:
            while written < len(data):
                written += os.write(self._descriptor, data[written:])
        except OSError:
            with suppress(OSError):
                os.ftruncate(self._descriptor, os.fstat(self._descriptor).st_size - written)
            raise

    def close(self, *, discard: bool = False) -> None:
        if discard:
            with suppress(OSError):
                self.path.unlink()
        os.close(self._descriptor)


def _open_locked(path: Path, flags: int = 0) -> int:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | flags, PRIVATE)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def new_chat_id() -> str:
    return str(uuid.uuid4())


def parse_records(data: bytes) -> list[Json]:
    """Every line that is a JSON object. A torn or foreign line costs only itself."""
    records = []
    for line in data.decode("utf-8-sig", errors="replace").split("\n"):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(record, dict):
            records.append(record)
    return records


@dataclass(frozen=True, slots=True)
class ChatSummary:
    id: str
    title: str
    updated_at: float
    """Seconds since the epoch."""
    messages: int


def stored_chats(places: Places) -> Iterator[ChatSummary]:
    """This project's chats that hold anything, newest first."""
    dated = []
    for path in places.chats.glob("*.jsonl"):
        with suppress(OSError):
            dated.append((path.stat().st_mtime, path))
    for updated_at, path in sorted(dated, reverse=True):
        try:
            data = path.read_bytes()
        except OSError:
            continue
        if messages := sum(data.count(start) for start in (_TYPED, _REPLY, _USER_CALL)):
            yield ChatSummary(path.stem, _title(data), updated_at, messages)


def _title(data: bytes) -> str:
    start = data.find(_TYPED if _TYPED in data else _USER_CALL) + 1
    match parse_records(data[start : data.find(b"\n", start) + 1 or None]):
        case [{"message": {"content": str(text)}}]:
            return one_line(text)
        case [{"input": {"command": str(command)}}]:
            return one_line(f"!{command}")
    return "Untitled"


def find_chat(places: Places, id: str) -> Path:
    """The file of the chat whose id is, or starts with, `id`."""
    found = [path for path in places.chats.glob("*.jsonl") if id and path.stem.startswith(id)]
    if len(found) == 1:
        return found[0]
    if found:
        raise HookError(f'{len(found)} chats have an id that starts with "{id}". Give more of it.')
    raise HookError(f'This project has no chat "{one_line(id)}". /resume lists its chats.')
