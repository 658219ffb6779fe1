"""The session's facts, as updates for an editor."""

from collections.abc import Iterator

from acp import schema

from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import Fact, HookFinished, Notice
from hooks_core.records.kinds import TaskRecord
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.masking import redact
from hooks_core.support.text import encodable, plain
from matcha_tui.agent.facts import (
    ChatOpened,
    Compacted,
    ReplyDelta,
    ReplyDiscarded,
    ReplyFinished,
    StatusChanged,
    ToolFinished,
    ToolOutput,
    ToolRunning,
    ToolStarted,
    UserMessage,
)
from matcha_tui.agent.session.session import Session
from matcha_tui.cli.acp import rows
from matcha_tui.cli.acp.markdown import escaped, fenced
from matcha_tui.commands.base import CommandResult

Update = (
    schema.UserMessageChunk
    | schema.AgentMessageChunk
    | schema.AgentThoughtChunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.CurrentModeUpdate
    | schema.UsageUpdate
    | schema.AgentPlanUpdate
    | schema.SessionUpdateNotice
    | schema.AvailableCommandsUpdate
)


@lazy_dataclass()
class OpenCall:
    call: ToolCall
    nested: bool
    output: str = ""


class Translator:
    def __init__(self, session: Session, shows_notices: bool) -> None:
        self.open_calls: dict[str, OpenCall] = {}
        self._session, self._shows_notices = session, shows_notices
        self._mode, self._usage = session.mode, session.usage
        self._tasks: list[TaskRecord] = []
        self._is_streaming = False
        self._text_precedes = False

    def _replay(self, history: tuple[Fact, ...]) -> Iterator[Update]:
        for fact in history:
            match fact:
                case UserMessage(text):
                    self._text_precedes = False
                    yield schema.UserMessageChunk(content=_text(text))
                case Notice(text):  # an editor would show an old notice as if it were new
                    yield self.paragraph(escaped(plain(text)))
                case _:
                    yield from self.updates(fact)

    def updates(self, fact: Fact) -> Iterator[Update]:
        """A sub-agent's calls are shown; its words are not, since its report is its call's result."""
        match fact:
            case ChatOpened(history=history):
                yield from self._replay(history)
            case CommandResult(text):
                yield self.paragraph(fenced(plain(text)))
            case ReplyDelta(parent_id="") | ReplyFinished(parent_id="") | ReplyDiscarded(parent_id=""):
                yield from self._reply(fact)
            case ToolStarted() | ToolRunning() | ToolOutput() | ToolFinished():
                self._text_precedes = False
                yield from self._call(fact)
            case HookFinished(run) if run.kept:
                yield rows.hook_row(run, self._session.places)
            case Notice(text, level) if self._shows_notices:
                title, _, rest = plain(redact(text)).partition("\n")
                yield schema.SessionUpdateNotice(severity=level, title=title, description=rest or None)
            case Notice(text, level):
                yield self.paragraph(escaped(plain(text if level == "info" else f"{level.title()}: {text}")))
            case Compacted():
                yield self.paragraph("The chat was compacted.")
            case UserMessage():
                self._text_precedes = False
            case StatusChanged():
                yield from self._status()

    def paragraph(self, markdown: str) -> Update:
        """Text of Matcha's own. An editor joins neighbouring chunks, so it brings its own breaks."""
        start = "\n\n" if self._text_precedes else ""
        self._text_precedes = False
        return schema.AgentMessageChunk(content=_text(f"{start}{markdown}\n\n"))

    def _reply(self, fact: ReplyDelta | ReplyFinished | ReplyDiscarded) -> Iterator[Update]:
        was_streaming, self._is_streaming = self._is_streaming, isinstance(fact, ReplyDelta)
        match fact:
            case ReplyDelta(text, is_reasoning):
                yield self._words(text, is_reasoning)
            case ReplyFinished(text, reasoning) if not was_streaming:
                yield from [self._words(reasoning, True)] if reasoning else []
                yield from [self._words(text, False)] if text else []
            case ReplyDiscarded() if was_streaming:
                yield self.paragraph("(That reply broke off, and is void.)")

    def _words(self, text: str, is_reasoning: bool) -> Update:
        if is_reasoning:
            return schema.AgentThoughtChunk(content=_text(text))
        self._text_precedes = True
        return schema.AgentMessageChunk(content=_text(text))

    def _call(self, fact: ToolStarted | ToolRunning | ToolOutput | ToolFinished) -> Iterator[Update]:
        places = self._session.places
        if isinstance(fact, ToolStarted):
            self.open_calls[fact.call.id] = OpenCall(fact.call, nested=bool(fact.parent_id))
            fields = rows.call_fields(fact.call, places, nested=bool(fact.parent_id))
            yield schema.ToolCallStart(**fields, name=encodable(fact.call.name), status="pending")
            return
        opened = self.open_calls.get(fact.call_id if isinstance(fact, ToolOutput) else fact.call.id)
        if opened is None:
            return
        if isinstance(fact, ToolOutput):
            # Each update replaces the row's content.
            opened.output = (opened.output + fact.text)[-rows.STREAM_LIMIT :]
            content = rows.text_content(fenced(plain(opened.output)))
            yield schema.ToolCallProgress(tool_call_id=fact.call_id, content=[content])
            return
        fields = rows.call_fields(fact.call, places, nested=opened.nested)
        if isinstance(fact, ToolRunning):
            yield schema.ToolCallProgress(**fields, status="in_progress")
        else:
            del self.open_calls[fact.call.id]
            yield schema.ToolCallProgress(**fields | rows.result_fields(fact))

    def _status(self) -> Iterator[Update]:
        mode, usage = self._session.mode, self._session.usage
        if mode is not self._mode:
            yield schema.CurrentModeUpdate(current_mode_id=mode.value)
        if usage != self._usage and usage.context_window:
            cost = None if usage.cost is None else schema.Cost(amount=usage.cost, currency="USD")
            yield schema.UsageUpdate(used=usage.context_tokens, size=usage.context_window, cost=cost)
        self._mode, self._usage = mode, usage
        if (tasks := self._session.tasks) != self._tasks:
            self._tasks = tasks
            entries = [
                schema.PlanEntry(content=encodable(task.subject), priority="medium", status=task.status)
                for task in tasks
                if task.status != "deleted"
            ]
            yield schema.AgentPlanUpdate(entries=entries)


def _text(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=encodable(redact(text)))
