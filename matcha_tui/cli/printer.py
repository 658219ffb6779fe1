"""What a headless run prints: the answer or events on stdout; kept rows and problems on stderr."""

import json
import sys
from contextlib import suppress
from textwrap import indent

from hooks_core.domain.facts import Fact, HookFinished, Notice
from hooks_core.domain.questions import Question
from hooks_core.domain.runs import HookRun
from hooks_core.domain.tools import HOOK_WRITING_TOOLS
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.masking import redact
from hooks_core.support.places import Places
from hooks_core.support.text import Json, cut, one_line, plain, tail, visible
from matcha_tui.agent.facts import (
    ChatOpened,
    Compacted,
    Ending,
    ReplyFinished,
    ToolFinished,
    ToolStarted,
    ToolStatus,
    UserMessage,
)
from matcha_tui.agent.session.session import Session
from matcha_tui.commands.base import CommandResult

FORMAT_VERSION = 1
_DETAIL_LIMIT = 10_000
_STDERR_LIMIT = 1_000
_HOOK_KEYS = (
    "hook_id label event source call_id outcome exit_code duration_ms reason reminder message failure stderr"
).split()


@lazy_dataclass(frozen=True)
class CardRefused(Fact):
    question: Question


class Printer:
    def __init__(self, output_format: str, places: Places) -> None:
        self._format, self._places = output_format, places
        self._events: list[Json] = []
        self._answer = ""
        self._refused: list[Json] = []
        self._shell_calls: set[str] = set()
        self._carded_calls: set[str] = set()

    def show(self, fact: Fact) -> None:
        self._note_answer(fact)
        if isinstance(fact, ToolFinished) and fact.status in (ToolStatus.REFUSED, ToolStatus.BLOCKED):
            call = {"id": fact.call.id, "name": fact.call.name, "input": fact.call.input}
            self._refused.append(call | {"status": fact.status.value, "reason": fact.output})
        if row := self._row(fact):
            with suppress(OSError):  # the terminal has gone; the session must still end in good order
                print(plain(redact(row)), file=sys.stderr, flush=True)
        if self._format != "text" and (event := _event(fact)):
            if self._format == "json":
                self._events.append(event)
            else:
                _print_json(event)

    def finish(self, session: Session, ending: Ending, exit_code: int) -> None:
        if self._format == "text":
            if self._answer:
                print(plain(redact(self._answer)).rstrip("\n"))
            return
        budget = session.budget
        tokens = {"input_tokens": budget.input_tokens, "output_tokens": budget.output_tokens}
        result = {
            "type": "result",
            "version": FORMAT_VERSION,
            "session_id": session.id,
            "ending": ending.value,
            "exit_code": exit_code,
            "result": self._answer,
            "usage": session.usage._asdict() | tokens,
            "turns": budget.turns,
            "refused_calls": self._refused,
        }
        _print_json(result | {"events": self._events} if self._format == "json" else result)

    def _note_answer(self, fact: Fact) -> None:
        match fact:
            case ReplyFinished(text, parent_id="") if text.strip():
                self._answer = text
            case CommandResult(text):
                self._answer = f"{self._answer}\n{text}" if self._answer else text
            case ToolStarted(call, by_user=True) if "command" in call.input:
                self._shell_calls.add(call.id)
            case ToolFinished(call, ToolStatus.DONE | ToolStatus.FAILED, output) if (
                call.id in self._shell_calls
            ):
                self._answer = output

    def _row(self, fact: Fact) -> str:
        match fact:
            case HookFinished(run) if run.kept:
                return self._hook_row(run)
            case Notice(text, level):
                return text if level == "info" else f"{level}: {text}"
            case CardRefused(question):
                self._carded_calls.add(question.call_id)
                details = [_detail(part.label, visible(part.text)) for part in question.sections]
                return "\n".join([f"Refused, with nobody to ask: {question.title}", *details])
            case ToolFinished(call, ToolStatus.REFUSED, output) if call.id not in self._carded_calls:
                return f"{call.name}: {output}"
            # A model may go on to say that the hook is in place.
            case ToolFinished(call, ToolStatus.FAILED, output, _, shown) if call.name in HOOK_WRITING_TOOLS:
                return f"{call.name} failed: {shown or output}"
            case Compacted():
                return "The chat was compacted."
        return ""

    def _hook_row(self, run: HookRun) -> str:
        details = {
            "Reason": run.reason,
            "Message": run.message,
            "Reminder": one_line(run.reminder, 200),
            "Input": run.rewrite,
            "Failure": "" if run.failure in run.headline + run.reason else run.failure,
            "Stderr": tail(run.stderr.strip(), _STDERR_LIMIT) if run.failure else "",
            "Source": self._places.short(run.source) if run.failure else "",
        }
        title = f"[{' '.join(filter(None, (run.event, run.tool)))}] {run.label} · {run.headline}"
        return "\n".join([title, *(_detail(label, text) for label, text in details.items() if text)])


def _detail(label: str, text: str) -> str:
    body = indent(cut(text.strip(), _DETAIL_LIMIT), "    ").lstrip()
    return f"  {label}: {body}" if label else f"  {body}"


def _event(fact: Fact) -> Json | None:
    event: Json | None = None
    match fact:
        case ChatOpened(session_id):
            event = {"type": "session", "version": FORMAT_VERSION, "session_id": session_id}
        case UserMessage(text):
            event = {"type": "user", "text": text}
        case ReplyFinished(text, _, parent_id) if text:
            event = {"type": "assistant", "text": text, "parent_id": parent_id or None}
        case ToolStarted(call, _, parent_id):
            event = {"type": "tool_call", "id": call.id, "name": call.name, "input": call.input}
            event["parent_id"] = parent_id or None
        case ToolFinished(call, status, output):
            event = {"type": "tool_result", "id": call.id, "name": call.name, "input": call.input}
            event |= {"status": status.value, "output": output}
        case HookFinished(run):
            event = {"type": "hook"} | {key: getattr(run, key) for key in _HOOK_KEYS}
        case CardRefused(question):
            event = {"type": "card_refused", "title": question.title, "call_id": question.call_id or None}
        case Compacted(summary):
            event = {"type": "compacted", "summary": summary}
        case Notice(text, level):
            event = {"type": "notice", "level": level, "text": text}
    return event


def _print_json(value: Json) -> None:
    """ASCII only, so that no control character reaches a terminal unescaped."""
    print(redact(json.dumps(value, separators=(",", ":"), default=str)), flush=True)
