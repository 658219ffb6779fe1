"""Turning a transcript's records back into a history for the model and facts for the screen."""

from collections import Counter
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import Fact, HookFinished, Notice
from hooks_core.domain.parts import Image, Part, UnknownPart, images_of, text_of
from hooks_core.records import kinds
from hooks_core.records.lines import Reader
from hooks_core.support.errors import MatchaError
from hooks_core.support.text import one_line
from matcha_tui.agent.chat.history import History, reminder
from matcha_tui.agent.facts import (
    Compacted,
    ReplyFinished,
    ToolFinished,
    ToolStarted,
    ToolStatus,
    UserMessage,
)
from matcha_tui.agent.model.interface import Reply, RequestedCall, ToolReturn, ToolSpec, Usage, UserText

LOST_RESULT = "Matcha ended before this call's result was stored. It may have run, in whole or in part."
NO_TEXT = "[Left out when the chat was resumed.]"
_STATUSES = {status.value: status for status in ToolStatus}


class Restored:
    """Valid whatever is missing: each call gets one result, and a damaged record costs only itself."""

    def __init__(self, records: list[kinds.Record], folder: Path, parent_id: str = "") -> None:
        self.history = History()
        self.facts: list[Fact] = []
        self.left_out: Counter[str] = Counter()
        self._folder, self._parent_id = folder, parent_id
        self._calls: dict[str, ToolCall] = {}
        self._shown: set[str] = set()
        for record in records:
            self._read(record)
        self.lost_calls = list(self.history.unanswered)
        """The calls at the very end that have no result in the file."""
        self._settle()

    def _read(self, record: kinds.Record) -> None:
        if isinstance(record, kinds.ReplyRecord | kinds.UserRecord | kinds.Reminder | kinds.Compaction):
            self._settle()
        match record:
            case kinds.ReplyRecord():
                self._reply(record)
            case kinds.ResultRecord(id, parts, failed):
                status = record.status or (ToolStatus.FAILED if failed else ToolStatus.DONE)
                self._finish(id, self._text(parts), status, record, images_of(parts))
            case kinds.UserRecord(parts):
                self.history.add(UserText(text := self._text(parts), images_of(parts)))
                if not self._parent_id:
                    self.facts.append(UserMessage(text))
            case kinds.Reminder(text, images):
                self.history.add(reminder(text, images))
            case kinds.PreambleRecord():
                self._preamble(record)
            case kinds.Compaction(summary, text):
                self.history.restart(text)
                if not self._parent_id:
                    self.facts.append(Compacted(summary))
            case _:
                self._read_aside(record)

    def _read_aside(self, record: kinds.Record) -> None:
        """A record that is no part of the model's history."""
        match record:
            case kinds.HookRan(run):
                self._show(run.call_id)
                self.facts.append(HookFinished(run))
            case kinds.UserCall(id, name, input):
                self._calls[id] = ToolCall(name, input, id)
                self._show(id, by_user=True)
            case kinds.UserResult(id, text, status):
                self._finish(id, text, status, record)
            case kinds.Subagent(call_id, file) if not self._parent_id:
                self._subagent(call_id, self._folder / file)
            case kinds.NoticeRecord(text, level):
                self.facts.append(Notice(text, level))
            case kinds.TaskRecord(id):
                self.history.tasks[id] = record
            case kinds.Cost(cost):
                self.history.spend(cost)
            case kinds.Unreadable(why, kind):
                self.left_out[
                    f'a record of type "{one_line(kind)}"' if why == "unknown" else "a damaged line"
                ] += 1

    def _preamble(self, record: kinds.PreambleRecord) -> None:
        try:
            tools = [
                ToolSpec(str(t["name"]), str(t["description"]), dict(t["parameters"])) for t in record.tools
            ]
        except (KeyError, TypeError, ValueError):
            self.left_out["a damaged line"] += 1
        else:
            self.history.set_preamble(record.instructions, tools)  # its news is the reminder that follows

    def _reply(self, record: kinds.ReplyRecord) -> None:
        text = self._text(record.parts, between="")
        calls = tuple(
            RequestedCall(call.id, name or call.name, written or call.input)
            for call, name, written in zip_longest(record.calls, record.names, record.inputs)
            if call
        )
        usage = Usage(record.input_tokens, record.output_tokens, record.cost)
        self.history.add(Reply(text, calls, record.reasoning, usage, native=record.native))
        self._calls = {call.id: call for call in record.calls}
        if text or record.reasoning:
            self.facts.append(ReplyFinished(text, record.reasoning, self._parent_id))

    def _text(self, parts: tuple[Part, ...], between: str = "\n") -> str:
        """A provider refuses a message that has become empty."""
        others = [part for part in parts if isinstance(part, UnknownPart)]
        for part in others:
            self.left_out[f'a part of type "{one_line(str(part.block.get("type")))}"'] += 1
        return text_of(parts, between) or (NO_TEXT if others else "")

    def _subagent(self, call_id: str, path: Path) -> None:
        self._show(call_id)
        try:
            restored = Restored(Reader(path).read_all(path.read_bytes()), self._folder, call_id)
        except (OSError, ValueError, MatchaError):
            self.left_out["a sub-agent's chat"] += 1
        else:
            self.facts += restored.facts
            self.left_out += restored.left_out

    def _show(self, call_id: str, *, by_user: bool = False) -> None:
        """A call's row comes just before the first thing that belongs under it."""
        ids = list(self._calls)
        # Calls that ran together may have ended in another order than they began in.
        for id in ids[: ids.index(call_id) + 1] if call_id in ids else ():
            if id not in self._shown:
                self._shown.add(id)
                self.facts.append(ToolStarted(self._calls[id], by_user and id == call_id, self._parent_id))

    def _finish(
        self,
        call_id: str,
        text: str,
        ending: str,
        record: kinds.ResultRecord | kinds.UserResult | None = None,
        images: tuple[Image, ...] = (),
    ) -> None:
        if call_id not in self._calls:
            self.left_out["a result with no call"] += 1
            return
        status = _STATUSES.get(ending, ToolStatus.FAILED)
        self._show(call_id)
        call = self._calls.pop(call_id)
        self._shown.discard(call_id)
        if call_id in self.history.unanswered:
            self.history.add(ToolReturn(call_id, call.name, text, status is not ToolStatus.DONE, images))
        if record and record.input is not None:
            call = replace(call, input=record.input)
        for_user = (record.diff, record.shown, record.amount) if record else ("", None, "")
        self.facts.append(ToolFinished(call, status, text, *for_user))

    def _settle(self) -> None:
        for call_id in list(self._calls):
            self._finish(call_id, LOST_RESULT, ToolStatus.INTERRUPTED)
