"""What a hook file would have done to past tool calls. The tools never run."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import aclosing
from dataclasses import field
from pathlib import Path

from hooks_core.domain.events import Chat, Event, EventName
from hooks_core.domain.hook import Hook, Problem, State
from hooks_core.domain.runs import HookRun
from hooks_core.domain.tools import claude_names
from hooks_core.domain.verdict import Decision, decision_of
from hooks_core.support.errors import HookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json, count
from hooks_core.system import HookSystem
from hooks_core.workbench.named_file import open_file, typed_path
from hooks_core.workbench.past_calls import PastCall, Transcripts

SIDE_EFFECTS_WARNING = (
    "Replay runs the file's PreToolUse hooks for real, once for each past call that they match. "
    "No tool runs, but the hooks' own side effects will happen: files written, requests and messages sent."
)
_AT_ONCE = min(32, 2 * (os.cpu_count() or 1))
_KINDS = {Decision.BLOCK: "blocked", Decision.ASK: "asked"}


@lazy_dataclass(frozen=True)
class ReplayedCall:
    tool_name: str
    tool_input: Json
    reason: str
    """For a rewrite, the new input as JSON."""
    file: Path
    line: int
    host: str = ""

    def to_json(self) -> Json:
        call = {"tool_name": self.tool_name, "tool_input": self.tool_input}
        return call | {
            "reason": self.reason,
            "transcript": str(self.file),
            "line": self.line,
            "host": self.host or None,
        }


@lazy_dataclass()
class Replay:
    calls: int = 0
    findings: dict[str, list[ReplayedCall]] = field(
        default_factory=lambda: {kind: [] for kind in (*_KINDS.values(), "rewritten", "failed")}
    )
    """Under `blocked`, `asked`, `rewritten` and `failed`, in the transcripts' order."""
    skipped: int = 0
    """Lines that could not be read."""
    skips: list[str] = field(default_factory=list)
    """Where and why, for the first few."""
    problems: list[Problem] = field(default_factory=list)
    """In the hook file."""
    left_out: list[Hook] = field(default_factory=list)
    """The file's PreToolUse hooks that are switched off or unsupported."""

    @property
    def notes(self) -> list[str]:
        """What a person should know about the hooks and the transcripts."""
        notes = [f"{hook.label} did not run. {hook.state_reason}" for hook in self.left_out]
        notes += [f"Skipped {skip}." for skip in self.skips]
        if self.skipped > len(self.skips):
            notes.append(f"Skipped {count(self.skipped, 'line')} in all.")
        if not self.calls:
            notes.append(
                "No tool calls were found. Replay reads Matcha's chats and Claude Code's transcripts."
            )
        return notes

    def to_json(self) -> Json:
        found = {
            kind: [finding.to_json() for finding in findings] for kind, findings in self.findings.items()
        }
        return {"calls": self.calls, **found, "skipped_lines": self.skipped}


async def replay(
    places: Places,
    file: Path | str,
    *,
    dialect: str | None = None,
    source: Path | str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Replay:
    """Over this project's chats, or the transcripts at `source`. Progress is in bytes. Raises HookError."""
    system = open_file(places, file, dialect)
    hooks, problems = system.catalog.for_event(EventName.PRE_TOOL_USE), system.catalog.problems
    if not any(hook.runs for hook in hooks):
        reasons = [problem.message for problem in problems] or [hook.state_reason for hook in hooks]
        hint = " ".join(reasons) or "If it is another tool's file, name its dialect."
        raise HookError(f"The file has no PreToolUse hook that can run. {hint}")
    path = typed_path(places, source) if source else places.chats
    if source and not (path.is_file() or path.is_dir()):
        raise HookError(f"{path} is a pipe or a device. Save the transcript to a file, and name that.")
    transcripts = Transcripts(path)
    left_out = [hook for hook in hooks if hook.state in (State.DISABLED, State.UNSUPPORTED)]
    result = Replay(problems=problems, left_out=left_out)

    async def work(queue: Iterator[PastCall]) -> None:
        for past in queue:
            await _replay_one(system, past, result)
            on_progress(transcripts.read_bytes, transcripts.total_bytes)
            await asyncio.sleep(0)  # a call that matches no hook waits for nothing

    queue = iter(transcripts)
    async with aclosing(system), asyncio.TaskGroup() as workers:
        for _ in range(_AT_ONCE):
            workers.create_task(work(queue))
    on_progress(transcripts.total_bytes, transcripts.total_bytes)
    order = {name: number for number, name in enumerate(transcripts.files)}
    for findings in result.findings.values():
        findings.sort(key=lambda finding: (order[finding.file], finding.line))
    result.skipped, result.skips = transcripts.skipped, transcripts.skips
    return result


async def _replay_one(system: HookSystem, past: PastCall, result: Replay) -> None:
    # Not the real session's id: a hook that keeps state by it must not disturb a chat that is still open.
    chat = Chat(session_id="replay", transcript_path=past.file)
    verdict = await system.dispatch(
        Event(EventName.PRE_TOOL_USE, tool=past.call, chat=chat, agent=past.agent)
    )
    await system.wait_for_background()
    result.calls += 1
    for kind, reasons in _reasons(verdict.runs).items():
        name, reason = claude_names(past.call)[0], "\n".join(dict.fromkeys(reasons))
        result.findings[kind].append(
            ReplayedCall(name, past.call.input, reason, past.file, past.line, past.host)
        )


def _reasons(runs: tuple[HookRun, ...]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for run in runs:
        if run.failure:
            found.setdefault("failed", []).append(run.failure)
        if run.rewrite:
            found["rewritten"] = [run.rewrite]
        if kind := _KINDS.get(decision_of(run)):
            found.setdefault(kind, []).append(run.reason or f"The hook {run.label} gave no reason.")
    if "blocked" in found:
        found.pop("asked", None)
        found.pop("rewritten", None)
    return found
