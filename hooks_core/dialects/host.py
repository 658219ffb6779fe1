"""A dialect's other direction: its tool calls Matcha as a hook, and gets the answer in its own words."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.common.views import BadRewriteError
from hooks_core.domain.events import (
    POWERS,
    Agent,
    Chat,
    Event,
    EventName,
    PermissionMode,
    ToolCall,
    ToolResult,
)
from hooks_core.domain.verdict import BLOCKING, Decision
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json, is_path

# As long as any hook that Matcha writes may take. Each hook's own timeout is Matcha's to enforce.
LONG_SECONDS = 3600
_MODES = {
    "acceptEdits": PermissionMode.ACCEPT_EDITS,
    "plan": PermissionMode.PLAN,
    "bypassPermissions": PermissionMode.FULL_ACCESS,
}


@lazy_dataclass(frozen=True, kw_only=True)
class HostReply:
    """A verdict, already cut down to what the tool can honour at this event."""

    decision: Decision = Decision.PASS
    reason: str = ""
    reminder: str = ""
    message: str = ""
    """For the user only."""
    updated_input: Json | None = None
    """In the shape of the tool's own arguments."""
    updated_output: str | None = None

    @property
    def blocked(self) -> bool:
        return self.decision in BLOCKING

    @property
    def reason_and_reminder(self) -> str:
        """After a tool, a block is only text beside the result."""
        return f"{self.reason}\n{self.reminder}".strip()


class HostDialect(ABC):
    events: ClassVar[Mapping[str, tuple[EventName, ...]]]
    """The events for which Matcha registers, and Matcha's that each may stand for."""
    blocks_at: ClassVar[frozenset[EventName]]
    reminds_at: ClassVar[frozenset[EventName]]
    asks_at: ClassVar[frozenset[EventName]] = frozenset()
    limits: ClassVar[tuple[str, ...]]
    """What else it cannot honour, for the card that connects it."""
    after_connecting: ClassVar[str] = ""
    empty_file: ClassVar[str] = "{}\n"

    # Registering

    def entry(self, native_event: str, command: str) -> Json:
        """What goes in the event's list."""
        return {"hooks": [{"type": "command", "command": command, "timeout": self.timeout(native_event)}]}

    def timeout(self, native_event: str) -> int:
        return LONG_SECONDS

    # Reading

    def project(self, payload: Json) -> Path:
        """The folder in which the tool was started."""
        return folder_at(payload, "cwd") or Path()

    def read(self, payload: Json) -> list[Event]:
        """Several events for a call on several files; none if the payload is not for Matcha."""
        if (names := self.events.get(text_at(payload, "hook_event_name"))) is None:
            return []
        event = self.event(names[0], payload)
        if event.powers.subject != "tool":
            return [event]
        calls = self.calls(payload)
        if len(calls) > 1:
            calls = [replace(call, id=call.id and f"{call.id}#{n}") for n, call in enumerate(calls, 1)]
        if event.name in (EventName.PRE_TOOL_USE, EventName.PERMISSION_REQUEST):
            return [replace(event, tool=call) for call in calls]
        results = [(call, self.result(payload, call)) for call in calls]
        ends = (EventName.POST_TOOL_USE, EventName.POST_TOOL_USE_FAILURE)
        return [
            replace(event, name=ends[result.failed], tool=call, result=result) for call, result in results
        ]

    def event(self, name: EventName, payload: Json) -> Event:
        """All but the tool call, from the keys that Claude Code has, which most tools follow."""
        transcript = text_at(payload, "transcript_path")
        chat = Chat(
            session_id=text_at(payload, "session_id", "conversation_id"),
            transcript_path=Path(transcript) if is_path(transcript) else None,
            turn_id=text_at(payload, "prompt_id", "turn_id", "generation_id"),
            model=text_at(payload, "model"),
            permission_mode=_MODES.get(text_at(payload, "permission_mode"), PermissionMode.ASK),
            folder=folder_at(payload, "cwd"),
        )
        agent_id = text_at(payload, "agent_id", "subagent_id")
        agent_name = text_at(payload, "agent_type", "subagent_type") or "main"
        said = ("last_assistant_message", "prompt_response", "message", "compact_summary", "error_details")
        return Event(
            name,
            prompt=text_at(payload, "prompt", "custom_instructions", "task"),
            message=text_at(payload, *said),
            subject=text_at(payload, POWERS[name].subject_key),
            continuations=int(payload.get("stop_hook_active") is True),
            chat=chat,
            agent=Agent(name=agent_name, id=agent_id),
        )

    @abstractmethod
    def calls(self, payload: Json) -> list[ToolCall]:
        """The payload's tool call, as the calls of Matcha's tools that would do the same."""

    @abstractmethod
    def result(self, payload: Json, call: ToolCall) -> ToolResult: ...

    # Answering

    @abstractmethod
    def rewritten(self, payload: Json, calls: Sequence[ToolCall]) -> Json:
        """The tool's own input for `calls`, which are those that were read, as rewritten.

        Raises BadRewriteError if the tool cannot be told.
        """

    def can_replace_output(self, event: Event) -> bool:
        return True

    def no_objection(self, payload: Json) -> Json:
        """The answer to a payload that is not for Matcha."""
        return {}

    @abstractmethod
    def write(self, payload: Json, event: Event, reply: HostReply) -> Json:
        """What the tool reads on stdout."""


def text_at(payload: Json, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := payload.get(key), str) and value), "")


def folder_at(payload: Json, *keys: str) -> Path | None:
    return Path(text) if is_path(text := text_at(payload, *keys)) else None


def only_call(calls: Sequence[ToolCall]) -> ToolCall:
    if len(calls) != 1:
        raise BadRewriteError("this call stands for several, so it cannot be rewritten")
    return calls[0]


def present(**fields: object) -> Json:
    """Those that say something. Codex fails a hook over a key that has no place at the event."""
    return {key: value for key, value in fields.items() if value not in (None, "", {})}


def with_specific(native_event: str, answer: Json, specific: Json) -> Json:
    return answer | ({"hookSpecificOutput": {"hookEventName": native_event, **specific}} if specific else {})
