"""Turning a transcript's records back into a history for the model and facts for the screen."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import Fact, HookFinished, Notice
from hooks_core.domain.runs import HookRun
from hooks_core.domain.tools import call_named
from hooks_core.records.transcript import parse_records
from hooks_core.support.text import Json
from matcha_tui.agent.chat.history import History, reminder
from matcha_tui.agent.facts import (
    Compacted,
    ReplyFinished,
    ToolFinished,
    ToolStarted,
    ToolStatus,
    UserMessage,
)
from matcha_tui.agent.model.interface import Reply, RequestedCall, ToolReturn, Usage, UserText

LOST_RESULT = "Matcha ended before this call's result was stored. It may have run, in whole or in part."


class Restored:
    """Valid whatever is missing: each call gets one result, and a damaged record costs only itself."""

    def __init__(self, records: list[Json], folder: Path, parent_id: str = "") -> None:
        self.history = History()
        self.facts: list[Fact] = []
        self._folder, self._parent_id = folder, parent_id
        self._calls: dict[str, ToolCall] = {}
        self._shown: set[str] = set()
        for record in records:
            with suppress(LookupError, TypeError, ValueError, AttributeError):
                self._read(record)
        self.lost_calls = list(self.history.unanswered)
        """The calls at the very end that have no result in the file."""
        self._settle()

    def _read(self, record: Json) -> None:
        match record:
            case {"type": "user", "message": {"content": [{"tool_use_id": id, "content": str(text)}]}}:
                self._finish(id, text, record)
            case {"type": "assistant", "message": message}:
                self._settle()
                self._reply(message, record)
            case {"type": "user", "message": {"content": str(text)}}:
                self._settle()
                self.history.add(UserText(text))
                if not self._parent_id:
                    self.facts.append(UserMessage(text))
            case {"type": "reminder", "text": str(text)}:
                self._settle()
                self.history.add(reminder(text))
            case {"type": "compaction", "summary": str(summary), "text": str(text)}:
                self._settle()
                self.history.restart(text)
                if not self._parent_id:
                    self.facts.append(Compacted(summary))
            case _:
                self._read_aside(record)

    def _read_aside(self, record: Json) -> None:
        """A record that is no part of the model's history."""
        match record:
            case {"type": "hook_run", "run": stored}:
                run = HookRun.from_json(stored)
                self._show(run.call_id)
                self.facts.append(HookFinished(run))
            case {"type": "user_call", "id": str(id), "name": str(name), "input": dict(input)}:
                self._calls[id] = ToolCall(name, input, id)
                self._show(id, by_user=True)
            case {"type": "user_result", "id": id, "text": str(text)}:
                self._finish(id, text, record)
            case {"type": "subagent", "call_id": call_id, "file": file} if not self._parent_id:
                self._show(call_id)
                with suppress(OSError):
                    records = parse_records((self._folder / file).read_bytes())
                    self.facts += Restored(records, self._folder, call_id).facts
            case {"type": "notice", "text": str(text), "level": "info" | "warning" | "error" as level}:
                self.facts.append(Notice(text, level))
            case {"type": "cost", "cost": cost}:
                self.history.spend(float(cost))

    def _reply(self, message: Json, record: Json) -> None:
        text = "".join(block["text"] for block in message["content"] if block["type"] == "text")
        uses = [block for block in message["content"] if block["type"] == "tool_use"]
        calls = [
            call_named(name, dict(use["input"]), use["id"])
            for use, name in zip(uses, record.get("names", ()), strict=True)
        ]
        usage, reasoning = message.get("usage", {}), str(record.get("reasoning", ""))
        self.history.add(
            Reply(
                text,
                tuple(RequestedCall(call.id, call.name, call.input) for call in calls),
                reasoning,
                Usage(
                    int(usage.get("input_tokens", 0)), int(usage.get("output_tokens", 0)), record.get("cost")
                ),
                native=record.get("native"),
            )
        )
        self._calls = {call.id: call for call in calls}
        if text or reasoning:
            self.facts.append(ReplyFinished(text, reasoning, self._parent_id))

    def _show(self, call_id: str, *, by_user: bool = False) -> None:
        """A call's row comes just before the first thing that belongs under it."""
        if call_id in self._calls and call_id not in self._shown:
            self._shown.add(call_id)
            self.facts.append(ToolStarted(self._calls[call_id], by_user, self._parent_id))

    def _finish(self, call_id: str, text: str, record: Json) -> None:
        status = ToolStatus(record["status"])
        self._show(call_id)
        call = self._calls.pop(call_id)
        self._shown.discard(call_id)
        if call_id in self.history.unanswered:
            self.history.add(ToolReturn(call_id, call.name, text, status is not ToolStatus.DONE))
        if "input" in record:
            call = replace(call, input=dict(record["input"]))
        self.facts.append(ToolFinished(call, status, text, record.get("diff", "")))

    def _settle(self) -> None:
        for call_id in list(self._calls):
            self._finish(call_id, LOST_RESULT, {"status": ToolStatus.INTERRUPTED})
