"""From an event to a verdict: select, run, combine."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hooks_core.dialects.common.reply import WITHHELD
from hooks_core.domain.bus import Bus
from hooks_core.domain.events import STOP_EVENTS, Event, EventName
from hooks_core.domain.facts import Notice
from hooks_core.domain.hook import Hook
from hooks_core.domain.questions import Approver
from hooks_core.domain.runs import HookRun
from hooks_core.domain.tools import with_absolute_path
from hooks_core.domain.verdict import Answer, Decision, Verdict, combine
from hooks_core.engine.background import Background
from hooks_core.engine.broken_guards import BrokenGuards
from hooks_core.engine.rounds import InputCheck, Rounds
from hooks_core.engine.runner import Runner
from hooks_core.engine.selection import AT_LOOP_LIMIT, Selection, Shortlist, select
from hooks_core.engine.stop_limits import StopLimits
from hooks_core.handlers.context import AskModel, HookHost, RunContext
from hooks_core.sources.allow.permissions import Permissions
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.live.notices import reload_and_tell
from hooks_core.sources.trust.review import Trust
from hooks_core.support.text import count

_PASS = Verdict()


class _GuardMissingError(Exception):
    """A trusted guard did not run, and nobody agreed to go on without it."""


class Engine:
    def __init__(
        self,
        catalog: Catalog,
        trust: Trust,
        bus: Bus,
        *,
        permissions: Permissions,
        approver: Approver,
        ask_model: AskModel | None,
        log: Callable[[HookRun], None],
    ) -> None:
        self._catalog, self._bus, self._places = catalog, bus, catalog.places
        self._context = RunContext(catalog.places, ask_model)
        self._runner = Runner(self._context, bus, lambda: catalog.settings, log, permissions)
        self._guards = BrokenGuards(catalog, trust, self._runner, approver, bus)
        self._background = Background(self._runner, bus)
        self._turns = StopLimits()
        self._shortlists: dict[EventName, Shortlist] = {}
        self._spent: set[tuple[str, str]] = set()
        """The chat and id of each skill's `once` hook that has passed."""

    @property
    def env_file(self) -> Path | None:
        return self._context.env_file

    def take_reminders(self, agent_id: str = "") -> list[str]:
        return self._background.take_reminders(agent_id)

    def explain(self, event: Event) -> list[Selection]:
        return self._select(self._with_absolute_path(event), only=None, with_idle=True)

    async def dispatch(
        self, event: Event, *, input_error: InputCheck | None = None, only: str | Hook | None = None
    ) -> Verdict:
        """Run the event's hooks, or `only` one: by its id, or itself if it is in no file yet.

        `input_error` checks rewritten input.
        """
        event = self._turns.observe(event)
        if not (only or self._catalog.for_event(event.name) or self._catalog.resolution.inactive_guards):
            return self._maybe_end_turn(event, _PASS)
        event = self._with_absolute_path(event)
        rounds = self._rounds(event, input_error, only)
        try:
            await rounds.run()
        except _GuardMissingError as error:
            return self._without_guard(event, str(error), rounds)
        self._note_spent(rounds)
        for selection in rounds.selections:
            if selection.hook.in_background and not selection.skipped:
                self._background.start(selection, rounds.event)
        if event.name in STOP_EVENTS:
            return self._maybe_end_turn(event, self._gate_verdict(event, rounds))
        verdict = _combined(rounds, [answer for _, answer in rounds.last_answers()])
        if verdict.blocked or rounds.event is event or rounds.event.tool is None:
            return verdict
        verdict = replace(verdict, updated_input=rounds.event.tool.input)
        if event.name is EventName.PERMISSION_REQUEST:
            return await self._recheck_rewrite(verdict, rounds.event)
        return verdict

    def lend(self, host: HookHost) -> None:
        self._context.host = host

    async def wait_for_wake(self) -> bool:
        return await self._background.wait_for_wake()

    async def wait_for_background(self) -> None:
        await self._background.wait()

    async def aclose(self) -> None:
        try:
            await self._background.aclose()
        finally:
            if self.env_file:
                self.env_file.unlink(missing_ok=True)
            await asyncio.gather(*(worker.aclose() for worker in self._context.workers.values()))

    def _note_spent(self, rounds: Rounds) -> None:
        """As in Claude Code, a `once` hook that fails or blocks stays."""
        passed = [
            hook
            for hook, answer in rounds.last_answers()
            if not (answer.failure or answer.halt or answer.decision is Decision.BLOCK)
        ]
        started = [s.hook for s in rounds.selections if s.hook.in_background and not s.skipped]
        for hook in (*passed, *started):
            if hook.origin.owner.startswith("skill ") and hook.action.get("once") is True:
                self._spent.add((rounds.event.chat.session_id, hook.id))

    def _with_absolute_path(self, event: Event) -> Event:
        call = event.tool and with_absolute_path(event.tool, self._places.launch)
        return event if call is event.tool else replace(event, tool=call)

    def _rounds(
        self,
        event: Event,
        input_error: InputCheck | None,
        only: str | Hook | None,
        *,
        guards_only: bool = False,
    ) -> Rounds:
        async def choose(event: Event) -> list[Selection]:
            while True:
                selections = self._select(event, only)
                resolution = self._catalog.resolution
                if (
                    resolution.inactive_guards
                    and not only
                    and (objection := await self._guards.objection(event))
                ):
                    raise _GuardMissingError(objection)
                # While a person was answering, the review may have been granted or a script changed.
                if resolution is self._catalog.resolution:
                    return self._select(event, only) if resolution.inactive_guards else selections

        return Rounds(
            event,
            places=self._places,
            runner=self._runner,
            choose=choose,
            rescue=self._guards.rescue,
            input_error=input_error,
            guards_only=guards_only,
        )

    def _select(self, event: Event, only: str | Hook | None, *, with_idle: bool = False) -> list[Selection]:
        if isinstance(only, Hook):
            return select([only], event, self._places)
        hooks = self._hooks_for(event, with_idle)
        if not all(map(self._catalog.still_holds, hooks)):
            reload_and_tell(self._catalog, self._bus)
            hooks = self._hooks_for(event, with_idle)
        if self._spent:
            hooks = [hook for hook in hooks if (event.chat.session_id, hook.id) not in self._spent]
        return select(
            hooks if only is None else [hook for hook in hooks if hook.id == only], event, self._places
        )

    def _hooks_for(self, event: Event, with_idle: bool) -> list[Hook]:
        hooks, shortlist = self._catalog.for_event(event.name), self._shortlists.get(event.name)
        if with_idle or not hooks:
            return hooks
        if shortlist is None or shortlist.hooks is not hooks:
            shortlist = self._shortlists[event.name] = Shortlist(hooks)
        return shortlist.for_event(event)

    async def _recheck_rewrite(self, verdict: Verdict, event: Event) -> Verdict:
        """A rewrite made while granting an approval must still get past the guards."""
        rounds = self._rounds(replace(event, name=EventName.PRE_TOOL_USE), None, None, guards_only=True)
        try:
            await rounds.run()
        except _GuardMissingError as error:
            return self._without_guard(event, str(error), rounds)
        guards = _combined(rounds, [answer for _, answer in rounds.last_answers()])
        verdict = replace(verdict, runs=verdict.runs + guards.runs)
        if guards.decision in (Decision.PASS, Decision.ALLOW):
            return verdict
        return replace(verdict, decision=guards.decision, reasons=guards.reasons)

    def _without_guard(self, event: Event, objection: str, rounds: Rounds) -> Verdict:
        runs = tuple(result.run for result in rounds.results)
        if event.name in STOP_EVENTS:
            return self._maybe_end_turn(event, self._unpassed(Verdict(runs=runs), objection))
        self._bus.publish(Notice(objection, "warning"))
        return Verdict(decision=Decision.BLOCK, reasons=(objection,), runs=runs)

    def _gate_verdict(self, event: Event, rounds: Rounds) -> Verdict:
        turn, settings = self._turns.of(event), self._catalog.settings
        blockers: list[Hook] = []
        spent = [
            s.hook
            for s in rounds.selections
            if s.skipped == AT_LOOP_LIMIT and s.hook.id in turn.last_blockers
        ]
        broken: list[Hook] = []
        answers = []
        for hook, answer in rounds.last_answers():
            if answer.decision is Decision.BLOCK:
                # The model cannot mend a gate that a person refused to go on without.
                gave_up = bool(answer.failure) and hook.on_failure == "ask"
                may_continue = not gave_up and turn.may_continue(hook, settings)
                (blockers if may_continue else broken if gave_up else spent).append(hook)
                answer = answer if may_continue else replace(answer, decision=Decision.PASS)
            answers.append(answer)
        verdict = _combined(rounds, answers)
        if verdict.decision is Decision.BLOCK:
            turn.continued_by(blockers)
        elif spent and not verdict.blocked:
            tries = count(turn.continuations, "continuation")
            return self._unpassed(verdict, f"{_labels(spent)} still objected after {tries}, the limit.")
        elif broken and not verdict.blocked:
            return self._unpassed(verdict, f"{_labels(broken)} failed.")
        return verdict

    def _unpassed(self, verdict: Verdict, why: str) -> Verdict:
        self._bus.publish(Notice(f"The gate was not passed: {why}", "warning"))
        return replace(verdict, gate_unpassed=True)

    def _maybe_end_turn(self, event: Event, verdict: Verdict) -> Verdict:
        if event.name in STOP_EVENTS and verdict.decision is not Decision.BLOCK:
            self._turns.end(event)
        return verdict


def _combined(rounds: Rounds, answers: list[Answer]) -> Verdict:
    verdict = combine(answers, [result.run for result in rounds.results])
    is_withheld = any(answer.updated_output == WITHHELD for answer in answers)
    return replace(verdict, updated_output=WITHHELD) if is_withheld else verdict


def _labels(hooks: list[Hook]) -> str:
    return ", ".join(hook.label for hook in hooks)
