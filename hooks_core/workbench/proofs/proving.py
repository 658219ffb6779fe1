"""Running examples through the real engine, with no model and no tool."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import field, replace
from itertools import count
from pathlib import Path

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import Event
from hooks_core.domain.hook import OWN_DIALECT, Hook, Problem, State
from hooks_core.domain.runs import HookRun
from hooks_core.domain.verdict import Decision, Verdict, decision_of, strongest
from hooks_core.engine.selection import select
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json, one_line
from hooks_core.system import HookSystem
from hooks_core.workbench.events.samples import with_transcript
from hooks_core.workbench.proofs.examples import Example, file_examples, hook_examples
from hooks_core.workbench.proofs.spellings import other_spellings
from hooks_core.workbench.trial import detail_of, spare_engine, unheeded_output

_AT_ONCE = 8
_DID = {
    Decision.BLOCK: "was blocked",
    Decision.ASK: "was asked about",
    Decision.ALLOW: "was allowed without a card",
    Decision.PASS: "got by",
}


@lazy_dataclass(frozen=True)
class ExampleResult:
    example: Example
    got: Decision | None = None
    """None if it could not be tried."""
    miss: str = ""
    """What went wrong and why; empty if it holds."""
    holes: tuple[tuple[str, str], ...] = ()
    """The other spellings of its command that get by: how each is written, and the line."""

    def to_json(self) -> Json:
        example = self.example
        return {
            "place": example.place,
            "example": example.title,
            "expect": None if example.fault else example.expect.value,
            "got": self.got and self.got.value,
            "holds": not self.miss,
            "miss": self.miss or None,
            "gets_by": [line for _, line in self.holes],
        }


@lazy_dataclass(frozen=True)
class Proof:
    """The results of one hook's examples, or of those at the top of a file."""

    file: Path
    hook: Hook | None
    results: list[ExampleResult]

    @property
    def misses(self) -> list[ExampleResult]:
        return [result for result in self.results if result.miss]

    @property
    def holes(self) -> list[tuple[str, str]]:
        return [hole for result in self.results for hole in result.holes]

    def to_json(self) -> list[Json]:
        about = {"file": str(self.file), "hook": self.hook and self.hook.id}
        return [about | result.to_json() for result in self.results]


@lazy_dataclass()
class Proofs:
    proofs: list[Proof] = field(default_factory=list)
    switched_off: list[Hook] = field(default_factory=list)
    """Their examples were left out."""
    unproven: list[Hook] = field(default_factory=list)
    """Own hooks that have no examples."""
    unread: list[Problem] = field(default_factory=list)
    """Own files that do not parse, whose examples are therefore unknown."""

    @property
    def holds(self) -> bool:
        return not (self.unread or any(proof.misses for proof in self.proofs))

    def to_json(self) -> Json:
        return {
            "holds": self.holds,
            "examples": [result for proof in self.proofs for result in proof.to_json()],
            "switched_off": [hook.id for hook in self.switched_off],
            "unproven": [hook.id for hook in self.unproven],
            "problems": [problem.to_json() for problem in self.unread],
        }


async def prove_all(system: HookSystem) -> Proofs:
    """Every example here. Trust is respected, so those of an untrusted hook are misses."""
    catalog, found = system.catalog, Proofs()
    own = [origin for origin in catalog.origins if origin.dialect == OWN_DIALECT]
    broken = {origin.path for origin in own} & set(catalog.resolution.broken)
    found.unread = [problem for problem in catalog.problems if problem.file in broken]
    for origin in own:
        for hook in [hook for hook in catalog.hooks if hook.origin == origin]:
            if not hook.action.get("examples"):
                found.unproven += [hook] if hook.runs else []
            elif hook.state is State.DISABLED and not catalog.settings.why_off(OWN_DIALECT):
                found.switched_off.append(hook)
            else:
                found.proofs.append(await prove(system, hook))
        if examples := file_examples(origin, system.places):
            found.proofs.append(Proof(origin.path, None, await _Trials(system, None).run(examples)))
    return found


async def prove(system: HookSystem, hook: Hook, *, is_draft: bool = False) -> Proof:
    """One hook's examples, against that hook alone. A draft is in no file yet, and runs as if trusted."""
    examples = hook_examples(hook, system.places) or [Example(hook.entry.place, "its examples")]
    if not hook.runs:
        why = f"It was not tried: the hook is {hook.state}. {hook.state_reason}"
        if hook.state.awaits_review:
            why += " To review it: matcha hooks trust"
        return Proof(hook.source, hook, [ExampleResult(example, miss=why) for example in examples])
    tried = examples if hook.action.get("examples") else []
    return Proof(hook.source, hook, await _Trials(system, hook, is_draft).run(tried))


class _Trials:
    """On an engine of its own, so that the chat, the run log and Python hooks' state are left alone."""

    def __init__(self, system: HookSystem, hook: Hook | None, is_draft: bool = False) -> None:
        self._engine, self._places, self._hook = spare_engine(system, Bus()), system.places, hook
        self._only = hook if is_draft else hook and hook.id
        self._chats, self._slots = count(1), asyncio.Semaphore(_AT_ONCE)

    async def run(self, examples: Sequence[Example]) -> list[ExampleResult]:
        async with aclosing(self._engine):
            # In order, and before any other spelling, since a Python hook remembers earlier calls.
            results = [await self._judge(example) for example in examples]
            return [replace(result, holes=await self._holes(result)) for result in results]

    async def _judge(self, example: Example) -> ExampleResult:
        if example.event is None:
            return ExampleResult(example, miss=example.fault)
        verdict = await self._fire(example.event)
        got = self._decision(verdict)
        # A crash lets everything by, and with onFailure stops everything. Neither is what the hook means.
        if failed := next((run for run in verdict.runs if run.failure), None):
            return ExampleResult(example, got, f"{one_line(failed.label)} failed: {failed.failure}")
        if got is example.expect:
            return ExampleResult(example, got)
        why = self._explain(example.event, verdict.runs, example.expect) or verdict.reason
        return ExampleResult(example, got, f"It should {example.expect}, but {_DID[got]}. {why}".strip())

    async def _holes(self, result: ExampleResult) -> tuple[tuple[str, str], ...]:
        example, event = result.example, result.example.event
        is_blocked = example.expect is Decision.BLOCK and not result.miss
        if not (is_blocked and event and event.tool and example.command):
            return ()
        call, spellings = event.tool, other_spellings(example.command)
        events = (replace(event, tool=replace(call, input=call.input | {"command": s})) for _, s in spellings)
        verdicts = await asyncio.gather(*map(self._fire, events))
        let_by = (self._decision(verdict) in (Decision.PASS, Decision.ALLOW) for verdict in verdicts)
        return tuple(spelling for spelling, gets_by in zip(spellings, let_by, strict=True) if gets_by)

    async def _fire(self, event: Event) -> Verdict:
        # Each in a chat of its own, or the limit on Stop hooks would count them all.
        chat = replace(event.chat, session_id=f"example-{next(self._chats)}")
        agent = event.agent
        if self._hook and self._hook.agents and not agent.is_among(self._hook.agents):
            agent = replace(agent, name=self._hook.agents[0], id="sample")
        async with self._slots:
            with with_transcript(replace(event, chat=chat, agent=agent)) as event:
                verdict = await self._engine.dispatch(event, only=self._only)
                await self._engine.wait_for_background()
        return verdict

    def _decision(self, verdict: Verdict) -> Decision:
        if self._hook and self._hook.watch_only:  # it is tested to learn what it would do
            return strongest(map(decision_of, verdict.runs))
        return Decision.BLOCK if verdict.blocked else verdict.decision

    def _explain(self, event: Event, runs: Sequence[HookRun], expect: Decision) -> str:
        if told := [
            f"{one_line(run.label)}: {detail_of(run)}" for run in runs if run.kept and detail_of(run)
        ]:
            return detail_of(runs[-1]) if self._hook else " ".join(told)
        if self._hook is None:
            idle = [s for s in self._engine.explain(event) if not s.hook.runs and not s.hook.is_connection]
            return " ".join(
                ["No hook objected.", *(f"{one_line(s.hook.label)} is {s.skipped}." for s in idle)]
            )
        if not runs:
            return select([self._hook], event, self._places)[0].detail
        if expect is Decision.ALLOW:
            return 'Only "permissionDecision": "allow" skips the card. For no objection, expect "pass".'
        return unheeded_output(runs[-1]) or "The hook ran and had no objection."
