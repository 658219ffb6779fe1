"""Running an event's hooks side by side, and again after each rewrite, until the input is settled."""

import asyncio
import resource
from collections.abc import Awaitable, Callable
from dataclasses import replace

from hooks_core.dialects.common.reply import WITHHELD
from hooks_core.domain import tools
from hooks_core.domain.events import Event, ToolResult
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Answer, Decision
from hooks_core.engine.answer_limits import can_fail_closed
from hooks_core.engine.runner import Attempt, Result, Runner, amended
from hooks_core.engine.selection import Selection
from hooks_core.support.places import Places
from hooks_core.support.text import Json

MAX_AT_ONCE = 128
_RUNS_AGAIN = Answer(notes=("It ran again, on the output as an earlier hook replaced it.",))

InputCheck = Callable[[Json], str]
"""Why an input does not fit the tool's arguments; empty if it does."""


class Rounds:
    """One dispatch. Nothing in it depends on the order in which hooks finish."""

    def __init__(
        self,
        event: Event,
        *,
        places: Places,
        runner: Runner,
        choose: Callable[[Event], Awaitable[list[Selection]]],
        rescue: Callable[[Attempt, Event], Awaitable[Attempt]],
        input_error: InputCheck | None,
        guards_only: bool = False,
    ) -> None:
        self.event = event
        """With the input as last rewritten."""
        self.selections: list[Selection] = []
        """The last round's."""
        self.results: list[Result] = []
        self._places, self._runner, self._choose, self._rescue = places, runner, choose, rescue
        self._input_error, self._guards_only = input_error, guards_only
        self._rewriters: list[str] = []
        self._current: set[str] = set()
        """The hooks that saw or made the present input."""
        self._output: str | None = None
        """The tool's output as last replaced."""

    async def run(self) -> None:
        while True:
            self.selections = await self._choose(self.event)
            maker = self._rewriters[-1:]
            due = [
                s for s in self.selections if not (s.skipped or s.hook.in_background or s.hook.id in maker)
            ]
            self._current = {*maker, *(selection.hook.id for selection in due)}
            if not await self._round(due):
                return

    def last_answers(self) -> list[tuple[Hook, Answer]]:
        """Each hook's last answer, in hook order. An allow counts only for input that it saw or made."""
        order = {selection.hook.id: position for position, selection in enumerate(self.selections)}
        last = {result.hook.id: result for result in self.results}
        answers = []
        for result in sorted(last.values(), key=lambda found: order.get(found.hook.id, len(order))):
            outdated = result.answer.decision is Decision.ALLOW and result.hook.id not in self._current
            answers.append(
                (result.hook, replace(result.answer, decision=Decision.PASS) if outdated else result.answer)
            )
        return answers

    async def _round(self, due: list[Selection]) -> bool:
        """True if the input was rewritten, so that another round is needed."""
        ended = await self._attempt_all(due)
        rewrite: Event | None = None
        results = []
        for item in ended:
            if isinstance(item, Attempt):
                if self._is_rescuable(item):
                    item = await self._rescue(item, self.event)
                item, rewrite = self._take_rewrite(item, rewrite)
                item = self._runner.record(await self._chain_output(item), self.event)
            results.append(item)
        self.results += results
        if rewrite is None or any(r.answer.halt or r.answer.decision is Decision.BLOCK for r in results):
            return False
        self.event = rewrite
        return True

    async def _attempt_all(self, due: list[Selection]) -> list[Attempt | Result]:
        instant = [self._runner.attempt_now(selection, self.event) for selection in due]
        ended = [self._record_if_final(attempt) if attempt else None for attempt in instant]
        slow = [selection.hook for selection, item in zip(due, ended, strict=True) if item is None]
        finished: dict[str, Attempt | Result] = {}
        slots = asyncio.Semaphore(_most_at_once())

        async def run_in_turn(lane: list[Hook]) -> None:
            async with slots:
                for hook in lane:
                    finished[hook.id] = self._record_if_final(await self._runner.attempt(hook, self.event))

        for goes_first in (True, False):
            if len(lanes := _lanes([hook for hook in slow if hook.goes_first is goes_first])) > 1:
                # Unlike gather, a group waits for every hook's processes to end when it is cancelled.
                async with asyncio.TaskGroup() as group:
                    for lane in lanes:
                        group.create_task(run_in_turn(lane))
            elif lanes:
                await run_in_turn(lanes[0])
        return [item or finished[selection.hook.id] for selection, item in zip(due, ended, strict=True)]

    def _record_if_final(self, attempt: Attempt) -> Attempt | Result:
        """Its row shows at once, unless the other hooks or a person have a say in what it did."""
        answer = attempt.answer
        if (
            answer.updated_input is not None
            or answer.updated_output is not None
            or self._is_rescuable(attempt)
        ):
            return attempt
        return self._runner.record(attempt, self.event)

    def _is_rescuable(self, attempt: Attempt) -> bool:
        hook = attempt.hook
        wants_person = hook.on_failure == "ask" and not hook.watch_only
        return bool(attempt.answer.failure) and wants_person and can_fail_closed(hook, self.event)

    def _take_rewrite(self, attempt: Attempt, taken: Event | None) -> tuple[Attempt, Event | None]:
        """Accept the attempt's rewrite if it is the round's first new one; else leave it only a guard."""
        call, proposed, hook = self.event.tool, attempt.answer.updated_input, attempt.hook
        if call is None or proposed is None:
            return attempt, taken
        new = tools.with_absolute_path(replace(call, input=proposed), self._places.launch)
        is_late = taken is not None or hook.id in self._rewriters or self._guards_only
        if tools.same_input(new, call) or (is_late and not hook.watch_only):
            return amended(attempt, updated_input=None), taken
        if why := self._input_error(new.input) if self._input_error else tools.input_error(new):
            reason = (
                f"The hook {hook.label} rewrote the input, and the rewrite does not fit {call.name}: {why}."
            )
            return amended(attempt, decision=Decision.BLOCK, reason=reason), taken
        if hook.watch_only:
            return attempt, taken
        self._rewriters.append(hook.id)
        return attempt, replace(self.event, tool=new)

    async def _chain_output(self, attempt: Attempt) -> Attempt:
        """A later replacement is made again from the earlier one, or one redactor would undo another."""
        first, result = attempt.answer, self.event.result
        if result is None or first.updated_output is None or attempt.hook.watch_only:
            return attempt
        if self._output is not None and first.updated_output != WITHHELD:
            self._runner.record(replace(attempt, answer=_RUNS_AGAIN), self.event)
            again = await self._runner.attempt(
                attempt.hook, replace(self.event, result=_with_output(result, self._output))
            )
            # What it decided about the real output stands.
            changes = {"updated_output": again.answer.updated_output, "failure": again.answer.failure}
            attempt = amended(replace(again, answer=first), **changes)
        if attempt.answer.updated_output is not None:
            self._output = attempt.answer.updated_output
        return attempt


def _with_output(result: ToolResult, text: str) -> ToolResult:
    raw = result.raw and {"content": [{"type": "text", "text": text}]}
    return replace(result, text=text, stdout=text, stderr="", content=text, before=None, files=(), raw=raw)


def _most_at_once() -> int:
    """A run holds up to four descriptors, and a guard that cannot start for want of one would fail open."""
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return MAX_AT_ONCE if limit == resource.RLIM_INFINITY else max(1, min(MAX_AT_ONCE, limit // 8))


def _lanes(hooks: list[Hook]) -> list[list[Hook]]:
    """Lanes run side by side. Each hook has its own, unless its dialect was asked to go one at a time."""
    in_turn = {hook.dialect for hook in hooks if hook.sequential}
    lanes: dict[str, list[Hook]] = {}
    for hook in hooks:
        lanes.setdefault(hook.dialect if hook.dialect in in_turn else hook.id, []).append(hook)
    return list(lanes.values())
