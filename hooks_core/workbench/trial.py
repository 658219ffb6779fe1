"""What each hook does with an event, or why it does not run: for a made-up event, and for a past call."""

from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import POWERS, Agent, Event, EventName, ToolCall
from hooks_core.domain.facts import Notice
from hooks_core.domain.hook import Entry, Hook, Origin
from hooks_core.domain.questions import Nobody
from hooks_core.domain.runs import HookRun
from hooks_core.domain.tools import with_absolute_path
from hooks_core.domain.verdict import Decision
from hooks_core.engine.dispatch import Engine
from hooks_core.engine.selection import Selection
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json
from hooks_core.system import HookSystem
from hooks_core.workbench.events.from_input import event_for, known_event
from hooks_core.workbench.events.samples import sample_event, with_transcript

_TOOL_EVENTS = [name for name, powers in POWERS.items() if powers.subject == "tool"]
_NO_RECORD = {
    EventName.PRE_TOOL_USE: "It would run now. It was not active then, or the run log no longer has it.",
    EventName.PERMISSION_REQUEST: "It runs only when the call needs an approval card.",
    EventName.PRE_SKILL_SHELL_COMMAND: "It runs only for a shell line in a command or skill.",
    EventName.POST_TOOL_USE: "It runs only after a call that ran and succeeded.",
    EventName.POST_TOOL_USE_FAILURE: "It runs only after a call that ran and failed.",
}


@lazy_dataclass(frozen=True)
class HookTrial:
    hook: Hook
    outcome: str
    """What it did, such as `blocked`, or why it did not run, such as `not matched`."""
    detail: str = ""
    run: HookRun | None = None

    def to_json(self) -> Json:
        about = {"id": self.hook.id, "label": self.hook.label, "source": str(self.hook.source)}
        about |= {"event": self.run.event if self.run else self.hook.event, "outcome": self.outcome}
        fields = ("exit_code", "duration_ms", "stdout", "stderr")
        return about | {"detail": self.detail} | {name: getattr(self.run, name, None) for name in fields}


@lazy_dataclass(frozen=True)
class Trial:
    decision: Decision
    lines: list[HookTrial]
    updated_input: Json | None = None
    notices: tuple[str, ...] = ()
    """What the chat would have told the user, such as that a changed guard refuses the call."""

    def to_json(self) -> Json:
        return {
            "decision": self.decision.value,
            "hooks": [line.to_json() for line in self.lines],
            "updated_input": self.updated_input,
            "notices": self.notices,
        }


def make_event(system: HookSystem, name: str, tool: str | None = None, input: Json | None = None) -> Event:
    """An event by any dialect's names. With no tool, `input` sets payload fields. Raises HookError."""
    return event_for(known_event(name), system.places, tool, input or {})


def spare_engine(system: HookSystem, bus: Bus, log: Callable[[HookRun], None] = lambda run: None) -> Engine:
    """It shares no rows, run log, Stop counts or Python hooks' state with the chat."""
    engine = Engine(
        system.catalog,
        system.trust,
        bus,
        permissions=system.permissions,
        approver=Nobody(),
        ask_model=system.ask_model,
        log=log,
    )
    if system.host:
        engine.lend(system.host)
    return engine


async def trial(system: HookSystem, event: Event, only: str | None = None) -> Trial:
    """Fire the event on an engine of its own, so that the chat, its rows and the run log hear nothing."""
    runs: list[HookRun] = []
    bus = Bus()
    notices = bus.subscribe(Notice)
    engine = spare_engine(system, bus, runs.append)
    with with_transcript(event) as event:
        async with aclosing(engine):
            verdict = await engine.dispatch(event, only=only)
            await engine.wait_for_background()
    if event.tool and verdict.updated_input:
        event = replace(event, tool=replace(event.tool, input=verdict.updated_input))
    lines = [
        _hook_trial(selection, runs, "The call was refused before its turn came.")
        for selection in engine.explain(event)
        if only in (None, selection.hook.id) and not selection.hook.is_connection
    ]
    told = tuple(fact.text for fact in notices.take() if isinstance(fact, Notice))
    return Trial(verdict.decision, lines, verdict.updated_input, told)


def why(
    system: HookSystem,
    call: ToolCall,
    agent: Agent | None = None,
    session_id: str | None = None,
    host: str = "",
) -> list[HookTrial]:
    """What was recorded for a past call, and why each other hook of a tool event does not run for it."""
    runs = system.runs.recent(call_id=call.id, session_id=session_id, limit=10_000)[::-1] if call.id else []
    # Some servers number their calls afresh in each chat.
    runs = [run for run in runs if run.session_id == runs[-1].session_id]
    call = with_absolute_path(call, system.places.launch)
    lines: dict[str, HookTrial] = {}
    for name in _TOOL_EVENTS:
        event = replace(sample_event(name, call), agent=agent or Agent())
        for selection in system.explain(replace(event, chat=replace(event.chat, host=host))):
            if not selection.hook.is_connection:
                lines.setdefault(selection.hook.id, _hook_trial(selection, runs, _NO_RECORD[name]))
    gone = {run.hook_id: run for run in runs if run.hook_id not in lines and run.event in _TOOL_EVENTS}
    return [*lines.values(), *(_hook_trial(Selection(_former_hook(run)), runs, "") for run in gone.values())]


def detail_of(run: HookRun) -> str:
    """What a run said, without its raw output."""
    parts = (run.failure if run.failure not in run.reason else "", run.reason, run.rewrite, run.reminder)
    return "\n".join(filter(None, (*parts, run.message, *run.notes)))


def _hook_trial(selection: Selection, runs: Sequence[HookRun], unexplained: str) -> HookTrial:
    hook = selection.hook
    if own := [run for run in runs if run.hook_id == hook.id]:
        # After a rewrite a hook runs again; the run in which it did something is the telling one.
        run = next((run for run in reversed(own) if run.kept), own[-1])
        return HookTrial(hook, run.outcome.value, detail_of(run) or unheeded_output(run), run)
    if selection.skipped:
        return HookTrial(hook, selection.skipped, selection.detail)
    return HookTrial(hook, "not run", unexplained)


def unheeded_output(run: HookRun) -> str:
    if run.exit_code == 0 and run.stderr.strip() and POWERS[EventName(run.event)].block:
        return "It printed on stderr but exited 0, which is no objection. To block, exit 2."
    return ""


def _former_hook(run: HookRun) -> Hook:
    """A stand-in for a hook that has been edited or deleted since it ran."""
    source = Path(run.source)
    return Hook(
        id=run.hook_id,
        origin=Origin(source, "user", run.dialect, source.parent),
        entry=Entry(run.event, run.matcher, {}),
        event=run.event,
        native_event=run.event,
        matcher=run.matcher,
        command=run.command,
        status_message=f"{run.label} (since changed or deleted)",
    )
