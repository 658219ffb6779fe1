"""Following another agent's tool calls: a transcript for `why` and replay, and the files that they change."""

import os
import re
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from hooks_core.domain import tools
from hooks_core.domain.events import AFTER_TOOL_EVENTS, Event, EventName, ToolCall
from hooks_core.domain.facts import Notice
from hooks_core.domain.parts import Text
from hooks_core.domain.verdict import Verdict
from hooks_core.records.kinds import Record, ReplyRecord, UserRecord
from hooks_core.records.transcript import HOSTED_FOLDER, Transcript
from hooks_core.support.errors import MatchaError
from hooks_core.support.files import remove_older
from hooks_core.support.text import compact_json
from hooks_core.system import HookSystem
from hooks_core.worktree.tracker import Changed

KEPT_DAYS = 30
_FILE_TOOLS = (tools.WRITE, tools.EDIT)
_TURN_EDGES = (EventName.USER_PROMPT_SUBMIT, EventName.STOP)


class HostedCalls:
    def __init__(self, system: HookSystem, host: str, session_id: str) -> None:
        self._system, self._host, self._session_id = system, host, session_id
        name = re.sub(r"[^\w-]", "-", session_id, flags=re.ASCII)[:100] or "none"
        self._path = system.places.chats / HOSTED_FOLDER / host / f"{name}.jsonl"
        self._transcript: Transcript | None = None
        self._is_recording = True
        self._ids: dict[str, str] = {}
        """For a host that does not number its calls, the id given to each by its tool and input."""
        self._running: dict[str, tuple[AsyncExitStack, Changed]] = {}

    async def before(self, event: Event) -> Event:
        """The event as the hooks get it: with an id for its call, its changed files and a transcript."""
        if (call := event.tool) and not call.id:
            known = self._ids.get(_key(call)) if event.name is not EventName.PRE_TOOL_USE else None
            event = replace(event, tool=(call := replace(call, id=known or f"call_{os.urandom(6).hex()}")))
        if record := _record_of(event):
            self._record(record)
        if call and event.name in AFTER_TOOL_EVENTS:
            event = replace(event, changed_files=await self._changed_by(call, event))
        elif event.name in _TURN_EDGES:
            await self._forget_calls()
        # Claude Code's transcript has the shape that hooks expect. For the others, Matcha's stands in.
        if self._transcript and not (self._host == "claude" and event.chat.transcript_path):
            event = replace(event, chat=replace(event.chat, transcript_path=self._transcript.path))
        return event

    async def after(self, events: Sequence[Event], verdicts: Sequence[Verdict]) -> None:
        """No hook blocked these, so their calls may now run."""
        for event, verdict in zip(events, verdicts, strict=True):
            if event.name is EventName.PRE_TOOL_USE and (call := event.tool):
                self._ids[_key(replace(call, input=verdict.updated_input or call.input))] = call.id
                if call.name not in _FILE_TOOLS and call.id not in self._running:
                    stack = AsyncExitStack()
                    self._running[call.id] = (
                        stack,
                        await stack.enter_async_context(self._system.changes.track(call)),
                    )

    async def aclose(self) -> None:
        await self._forget_calls()
        if self._transcript:
            self._transcript.close()
            self._transcript = None

    async def _changed_by(self, call: ToolCall, event: Event) -> tuple[Path, ...]:
        if call.name in _FILE_TOOLS:
            target = tools.target_path(call)
            return (target,) if target and event.name is EventName.POST_TOOL_USE else ()
        stack, changed = self._running.pop(call.id, (AsyncExitStack(), Changed()))
        await stack.aclose()
        return changed.paths

    async def _forget_calls(self) -> None:
        """Those that the host refused after all, and so never reported."""
        self._ids.clear()
        while self._running:
            await self._running.popitem()[1][0].aclose()

    def _record(self, record: Record) -> None:
        try:
            if self._is_recording:
                self._transcript = self._transcript or self._open()
                self._transcript.append(record)
        except (OSError, MatchaError) as error:
            self._is_recording = False
            self._system.bus.publish(
                Notice(f"These calls cannot be kept for why and replay: {error}", "warning")
            )

    def _open(self) -> Transcript:
        remove_older(self._path.parent.glob("*.jsonl"), KEPT_DAYS)
        try:
            return Transcript.create(self._path, self._session_id)
        except FileExistsError:  # the chat was resumed, or an earlier server served it
            return Transcript.create(
                self._path.with_suffix(f".{os.urandom(4).hex()}.jsonl"), self._session_id
            )


def _key(call: ToolCall) -> str:
    return compact_json([call.name, sorted(call.input.items())])


def _record_of(event: Event) -> Record | None:
    if event.name is EventName.PRE_TOOL_USE and event.tool:
        return ReplyRecord((), (event.tool,))
    if event.name is EventName.USER_PROMPT_SUBMIT:
        return UserRecord((Text(event.prompt),))
    return ReplyRecord((Text(event.message),)) if event.name is EventName.STOP else None
