"""A chat's file with its lock, and finding the stored ones."""

import fcntl
import os
import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from hooks_core.domain.parts import text_of
from hooks_core.records.kinds import Record, SessionRecord, Unreadable, UserCall, UserRecord
from hooks_core.records.lines import VERSION, Reader, to_line
from hooks_core.support.atomic import PRIVATE, private_folder
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.masking import redact
from hooks_core.support.places import Places
from hooks_core.support.text import one_line

HOSTED_FOLDER = "connected"
"""Among a project's chats, the folder that holds connected agents' calls, as `<agent>/<id>.jsonl`."""
# How the lines of a chat start, so that a list of chats parses next to nothing.
_TYPED = lazy_pattern(rb'\n\{"type":"user","message":\{"role":"user","content":(?!\[\{"type":"tool_result")')
_REPLY = lazy_pattern(rb'\n\{"type":"assistant",')
_USER_CALL = lazy_pattern(rb'\n\{"type":"user_call",')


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
                transcript.append(SessionRecord(VERSION))
        except OSError:
            transcript.close(discard=True)
            raise
        return transcript

    @classmethod
    def reopen(cls, path: Path) -> tuple[Self, list[Record]]:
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
            raise MatchaError(f"Cannot open the chat in {path}: {error.strerror}.") from error

    def _recover(self) -> list[Record]:
        data, reader = self.path.read_bytes(), Reader(self.path)
        records = reader.read_all(data)
        self._last_uuid = reader.last_uuid
        if tail := data[data.rfind(b"\n") + 1 :]:
            if tail.strip() and records[-1] != Unreadable("torn"):
                self._write(b"\n")
            else:
                # Left in place, half a line would break every hook that reads the file with jq.
                os.ftruncate(self._descriptor, len(data) - len(tail))
        if reader.version < VERSION:
            self.append(SessionRecord(VERSION))  # the lines from here on need no migration
        return records

    def append(self, record: Record) -> None:
        """Raises OSError, leaving the file as it was."""
        id = str(uuid.uuid4())
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        line = to_line(record, uuid=id, parentUuid=self._last_uuid, sessionId=self.session_id, timestamp=now)
        self._write(redact(line).encode() + b"\n")
        self._last_uuid = id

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


@lazy_dataclass(frozen=True)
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
        if messages := sum(len(start.findall(data)) for start in (_TYPED, _REPLY, _USER_CALL)):
            yield ChatSummary(path.stem, _title(path, data), updated_at, messages)


def _title(path: Path, data: bytes) -> str:
    if found := _TYPED.search(data) or _USER_CALL.search(data):
        match Reader(path).read(data[found.start() : data.find(b"\n", found.end()) + 1 or None]):
            case UserRecord(parts) if text := text_of(parts):
                return one_line(text)
            case UserCall(input={"command": str(command)}):
                return one_line(f"!{command}")
    return "Untitled"


def find_chat(places: Places, id: str) -> Path:
    """The file of the chat whose id is, or starts with, `id`."""
    found = [path for path in places.chats.glob("*.jsonl") if id and path.stem.startswith(id)]
    if len(found) == 1:
        return found[0]
    if found:
        raise MatchaError(f'{len(found)} chats have an id that starts with "{id}". Give more of it.')
    raise MatchaError(f'This project has no chat "{one_line(id)}". /resume lists its chats.')
