"""Reading the tool calls out of Matcha's and Claude Code's transcripts, a line at a time."""

import json
import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hooks_core.domain.events import Agent, ToolCall
from hooks_core.domain.parts import UnknownPart
from hooks_core.domain.tools import call_named
from hooks_core.records.kinds import AgentName, Record, ReplyRecord, Unreadable, UserCall
from hooks_core.records.lines import Reader
from hooks_core.records.transcript import HOSTED_FOLDER
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import one_line

MAX_LINE_BYTES = 64 << 20
NAMED_SKIPS = 10


@lazy_dataclass(frozen=True)
class PastCall:
    call: ToolCall
    agent: Agent
    session_id: str
    file: Path
    line: int

    @property
    def host(self) -> str:
        """The connected agent that made the call; empty for Matcha."""
        return self.file.parent.name if self.file.parent.parent.name == HOSTED_FOLDER else ""


class Transcripts:
    """A file, or every `.jsonl` file under a folder, oldest first."""

    def __init__(self, source: Path) -> None:
        paths = source.rglob("*.jsonl") if source.is_dir() else [source]
        self.files = sorted(filter(os.path.isfile, paths), key=lambda path: (path.stat().st_mtime, path))
        self.total_bytes = sum(path.stat().st_size for path in self.files)
        self.read_bytes = 0
        self.skipped = 0
        self.skips: list[str] = []
        """Where and why, for the first few."""

    def __iter__(self) -> Iterator[PastCall]:
        for path in self.files:
            yield from self.calls_in(path)

    def calls_in(self, path: Path) -> Iterator[PastCall]:
        agent, reader = _claude_agent(path), Reader(path)
        try:
            for number, line in enumerate(self._lines(path), 1):
                match record := reader.read(line):
                    case AgentName(name):
                        agent = Agent(name=name, id=path.stem, transcript_path=path)
                    case UserCall(id, name, input):
                        yield PastCall(call_named(name, input, id), agent, reader.session_id, path, number)
                    case ReplyRecord(calls=calls):
                        yield from (PastCall(call, agent, reader.session_id, path, number) for call in calls)
                if why := _why_skipped(record, line):
                    self._skip(f"{path}:{number}: {why}")
        except OSError as error:
            self._skip(f"{path}: {error.strerror}")
        except MatchaError as error:
            self._skip(str(error).removesuffix("."))

    def _lines(self, path: Path) -> Iterator[bytes]:
        """Of a line that is too long, only the start."""
        with path.open("rb") as file:
            starts_a_line = True
            while piece := file.readline(MAX_LINE_BYTES):
                self.read_bytes += len(piece)
                if starts_a_line:
                    yield piece
                starts_a_line = piece.endswith(b"\n")

    def _skip(self, why: str) -> None:
        self.skipped += 1
        if len(self.skips) < NAMED_SKIPS:
            self.skips.append(why)


def latest_call(chats: Path, wanted: str = "") -> PastCall:
    """The newest stored call whose id is `wanted`, or whose input holds that text."""
    transcripts = Transcripts(chats)
    for path in reversed(transcripts.files):
        fitting = (past for past in transcripts.calls_in(path) if _fits(past.call, wanted))
        if found := deque(fitting, maxlen=1):
            return found[0]
    which = f" with {one_line(wanted)}" if wanted else ""
    raise MatchaError(f"This project's chats hold no tool call{which}.")


def _fits(call: ToolCall, wanted: str) -> bool:
    return wanted in ("", call.id) or any(wanted in str(value) for value in call.input.values())


def _why_skipped(record: Record, line: bytes) -> str:
    """Why a call may have been missed. Other kinds of record are no concern: Claude Code has many."""
    match record:
        case Unreadable("torn") if line.strip():
            return (
                "the line is too long" if len(line) >= MAX_LINE_BYTES else "the line is torn, or is not JSON"
            )
        case Unreadable("foreign"):
            return "not a line of a Matcha or Claude Code transcript"
        case Unreadable("damaged", "assistant" | "user_call"):
            return "the line is damaged"
        case ReplyRecord(parts) if any(
            isinstance(p, UnknownPart) and p.block.get("type") == "tool_use" for p in parts
        ):
            return "a tool call with no name or input"
    return ""


def _claude_agent(path: Path) -> Agent:
    """Claude Code names a sub-agent's type in a file beside its transcript."""
    if not path.name.startswith("agent-"):
        return Agent()
    name = "general-purpose"
    with suppress(OSError, ValueError, LookupError, TypeError):
        name = str(json.loads(path.with_suffix(".meta.json").read_bytes())["agentType"])
    return Agent(name=name, id=path.stem.removeprefix("agent-"), transcript_path=path)
