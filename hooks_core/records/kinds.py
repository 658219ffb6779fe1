"""The kinds of record in a transcript. A new kind is one more class here.

Fields are stored by name and in order, except those at their default. A message's positional fields
go into Claude Code's `message` instead.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Literal, TypeVar, dataclass_transform

from hooks_core.domain.events import ToolCall
from hooks_core.domain.parts import Image, Part
from hooks_core.domain.runs import HookRun
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json


class Record:
    __slots__ = ()


_R = TypeVar("_R", bound=Record)
TYPES: dict[type, str] = {}


@dataclass_transform(frozen_default=True)
def stored_as(name: str) -> Callable[[type[_R]], type[_R]]:
    def register(cls: type[_R]) -> type[_R]:
        TYPES[kind := lazy_dataclass(frozen=True)(cls)] = name
        return kind

    return register


@stored_as("session")
class SessionRecord(Record):
    version: int


@stored_as("user")
class UserRecord(Record):
    parts: tuple[Part, ...]


@stored_as("assistant")
class ReplyRecord(Record):
    parts: tuple[Part, ...]
    calls: tuple[ToolCall, ...] = ()
    model: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    _: KW_ONLY
    names: tuple[str, ...] = ()
    """The tools as the model named them."""
    inputs: tuple[Json | None, ...] = ()
    """The arguments as the model wrote them, for each call whose stored input is different."""
    reasoning: str = ""
    cost: float | None = None
    native: Json | None = None


@stored_as("user")
class ResultRecord(Record):
    call_id: str
    parts: tuple[Part, ...]
    failed: bool = False
    _: KW_ONLY
    status: str = ""
    diff: str = ""
    input: Json | None = None
    """What ran, if a hook rewrote it."""
    shown: str | None = None
    amount: str = ""


@stored_as("user_call")
class UserCall(Record):
    id: str
    name: str
    input: Json


@stored_as("user_result")
class UserResult(Record):
    id: str
    text: str
    status: str
    diff: str = ""
    input: Json | None = None
    shown: str | None = None
    amount: str = ""


@stored_as("reminder")
class Reminder(Record):
    text: str
    images: tuple[Image, ...] = ()


@stored_as("preamble")
class PreambleRecord(Record):
    """The system text and the tools: as first sent, and again whenever they are different."""

    instructions: str
    tools: tuple[Json, ...] = ()


@stored_as("hook_run")
class HookRan(Record):
    run: HookRun


@stored_as("compaction")
class Compaction(Record):
    summary: str
    text: str


@stored_as("task")
class TaskRecord(Record):
    """One entry of the task list, as it stands from here on."""

    id: str
    subject: str
    description: str = ""
    status: Literal["pending", "in_progress", "completed", "deleted"] = "pending"


@stored_as("checkpoint")
class CheckpointRecord(Record):
    """Files are about to change, and the checkpoint store has them under this id."""

    id: str
    is_undo: bool = False


@stored_as("restore")
class RestoreRecord(Record):
    """An /undo or /rewind has ended, or a /redo of the one with this id."""

    id: str
    undid: tuple[str, ...] = ()
    chat_at: int | None = None
    """From here on, the chat is as it was when the file held this many records."""
    is_redo: bool = False


@stored_as("cost")
class Cost(Record):
    cost: float


@stored_as("notice")
class NoticeRecord(Record):
    text: str
    level: Literal["info", "warning", "error"]


@stored_as("subagent")
class Subagent(Record):
    call_id: str
    file: str


@stored_as("agent")
class AgentName(Record):
    name: str


@lazy_dataclass(frozen=True)
class Unreadable(Record):
    """Stands for a line that the reader could not use. It is never written."""

    why: Literal["torn", "foreign", "unknown", "damaged"]
    type: str = ""
