"""One agent's history. Each addition is kept for the model, stored in the transcript and shown."""

from collections.abc import Sequence
from pathlib import Path

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import HookFinished, Notice
from hooks_core.domain.parts import Image, Text, parts_of
from hooks_core.domain.tools import call_named, with_absolute_path
from hooks_core.records import kinds
from hooks_core.records.transcript import Transcript
from hooks_core.support.masking import redact
from matcha_tui.agent.chat.history import History, reminder
from matcha_tui.agent.chat.preamble import Preamble
from matcha_tui.agent.facts import (
    Compacted,
    ReplyFinished,
    StatusChanged,
    ToolFinished,
    ToolStarted,
    ToolStatus,
    UserMessage,
)
from matcha_tui.agent.model.interface import Reply, ToolReturn, ToolSpec, UserText


class Conversation:
    def __init__(
        self,
        bus: Bus,
        session_id: str,
        path: Path,
        *,
        parent_id: str = "",
        resumed: tuple[Transcript, History] | None = None,
    ) -> None:
        self.session_id, self.path, self.parent_id = session_id, path, parent_id
        self.reminders: list[str] = []
        """They wait for the next request, since nothing may come between a call and its result."""
        self._bus = bus
        self._runs = bus.subscribe(HookFinished)
        self._open_calls: dict[str, ToolCall] = {}
        self._warned = False
        self._unsaved: OSError | None = None
        self._is_blank = resumed is None
        self._transcript: Transcript | None
        self._transcript, self.history = resumed or (self._create(), History())

    def add_message(self, text: str) -> None:
        """A typed message, or a sub-agent's task. Sent again after a failure, it is not doubled."""
        if not self.history.awaits_reply_to(message := UserText(text)):
            self.history.add(message)
            self._store(kinds.UserRecord(parts_of(text, ())))
        if not self.parent_id:
            self._bus.publish(UserMessage(redact(text)))

    def preamble(self, instructions: str, tools: Sequence[ToolSpec]) -> Preamble:
        """What the next request starts with. How these differ from the chat's first is told in a reminder."""
        history = self.history
        if not (history.preamble and history.preamble.is_current(instructions, tools)):
            # `asdict` would copy every schema, only for it to be written out.
            self._store(kinds.PreambleRecord(instructions, tuple(dict(vars(tool)) for tool in tools)))
            if news := history.set_preamble(instructions, tools):
                self.tell(news)
        assert history.preamble
        return history.preamble

    def deliver_reminders(self) -> None:
        for text in self.reminders:
            self.tell(text)
        self.reminders.clear()

    def add_reply(self, reply: Reply, model: str, folder: Path) -> None:
        """Paths are stored from `folder`, since the chat may be resumed or replayed in another."""
        self.history.add(reply)
        calls = [with_absolute_path(call_named(c.name, c.arguments, c.id), folder) for c in reply.calls]
        inputs = tuple(
            None if stored.input == call.arguments else call.arguments
            for stored, call in zip(calls, reply.calls, strict=True)
        )
        record = kinds.ReplyRecord(
            (Text(reply.text),),
            tuple(calls),
            model,
            reply.usage.input_tokens,
            reply.usage.output_tokens,
            names=tuple(call.name for call in reply.calls),
            inputs=inputs if any(inputs) else (),
            reasoning=reply.reasoning,
            cost=reply.usage.cost,
            native=reply.native,
        )
        self._store(record)
        self._bus.publish(ReplyFinished(redact(reply.text), redact(reply.reasoning), self.parent_id))

    def start_call(self, call: ToolCall, *, by_user: bool = False) -> None:
        self._open_calls[call.id] = call
        if by_user or call.id not in self.history.unanswered:  # such as a command's shell line
            self._store(kinds.UserCall(call.id, call.name, call.input))
        self._bus.publish(ToolStarted(call, by_user, self.parent_id))

    def finish_call(
        self,
        call: ToolCall,
        status: ToolStatus,
        text: str,
        diff: str = "",
        *,
        shown: str | None = None,
        amount: str = "",
        images: tuple[Image, ...] = (),
    ) -> None:
        started = self._open_calls.pop(call.id, None)
        text, diff, failed = redact(text), redact(diff), status is not ToolStatus.DONE
        shown = shown and redact(shown)
        ran = call.input if started and started.input != call.input else None
        if call.id in self.history.unanswered:
            self.history.add(ToolReturn(call.id, call.name, text, failed, images))
            self._store(
                kinds.ResultRecord(
                    call.id,
                    parts_of(text, images),
                    failed,
                    status=status,
                    diff=diff,
                    input=ran,
                    shown=shown,
                    amount=amount,
                )
            )
        else:
            self._store(kinds.UserResult(call.id, text, status, diff, ran, shown, amount))
        if started is None:
            self._bus.publish(ToolStarted(call, parent_id=self.parent_id))
        self._bus.publish(ToolFinished(call, status, text, diff, shown, amount))

    def settle(self, why: str, printed: dict[str, str] | None = None) -> None:
        """Answer every call that has no result, since a provider refuses a history with one."""
        for call in list(self._open_calls.values()):
            shown = (printed or {}).get(call.id, "")
            self.finish_call(
                call, ToolStatus.INTERRUPTED, f"{why} The call may have run in part.", shown=shown
            )
        for requested in list(self.history.unanswered.values()):
            call = ToolCall(requested.name, requested.arguments, requested.id)
            self.finish_call(
                call, ToolStatus.INTERRUPTED, f"{why} The call did not run.", shown="Did not run."
            )

    def store_lost_result(self, call_id: str, text: str) -> None:
        """Complete a resumed transcript for the hooks that read it. The history has this result already."""
        self._store(kinds.ResultRecord(call_id, (Text(text),), failed=True, status=ToolStatus.INTERRUPTED))

    def tell(self, text: str, images: tuple[Image, ...] = ()) -> None:
        """Add a reminder now, where no call is waiting for its result."""
        self.history.add(reminder(text, images))
        self._store(kinds.Reminder(text, images))

    def add_subagent(self, call_id: str, path: Path) -> None:
        self._store(kinds.Subagent(call_id, str(path.relative_to(self.path.parent))))

    def name_agent(self, name: str) -> None:
        """Replay needs it for a hook's `agents`."""
        self._append(kinds.AgentName(name))

    def add_record(self, record: kinds.CheckpointRecord | kinds.RestoreRecord) -> None:
        self._store(record)

    def set_task(self, task: kinds.TaskRecord) -> None:
        self.history.tasks[task.id] = task
        self._store(task)
        self._bus.publish(StatusChanged())

    def add_cost(self, cost: float | None) -> None:
        """What a request outside this history cost: a sub-agent's, a summary's or a prompt hook's."""
        if cost is not None:
            self.history.spend(cost)
            self._store(kinds.Cost(cost))

    def replace_with_summary(self, summary: str, text: str) -> None:
        self._store(kinds.Compaction(summary, text))
        self.history.restart(text)
        if not self.parent_id:
            self._bus.publish(Compacted(redact(summary)))

    def report(self, notice: Notice) -> None:
        """Show a notice that a resumed chat should show again."""
        self._store(kinds.NoticeRecord(notice.text, notice.level))
        self._bus.publish(notice)

    def store_hook_runs(self) -> None:
        for fact in self._runs.take():
            assert isinstance(fact, HookFinished)
            run = fact.run
            if run.kept and (run.session_id, run.parent_id) == (self.session_id, self.parent_id):
                self._append(kinds.HookRan(run))

    def close(self) -> None:
        """A chat in which nothing happened leaves no file."""
        self.store_hook_runs()
        self._runs.close()
        if self._transcript:
            self._transcript.close(discard=self._is_blank and not self.parent_id)
            self._transcript = None

    def _store(self, record: kinds.Record) -> None:
        self._is_blank = False
        if self._unsaved:
            self._warn(self._unsaved)
        self.store_hook_runs()
        self._append(record)

    def _create(self) -> Transcript | None:
        try:
            return Transcript.create(self.path, self.session_id)
        except OSError as error:
            self._unsaved = error  # said once there is something to save: opening a chat clears the screen
            return None

    def _append(self, record: kinds.Record) -> None:
        try:
            if self._transcript:
                self._transcript.append(record)
        except OSError as error:
            self._warn(error)

    def _warn(self, error: OSError) -> None:
        if not self._warned:
            self._warned = True
            text = f"Cannot save the chat in {self.path}: {error.strerror}. It goes on, but may not resume."
            self._bus.publish(Notice(text, "warning"))
