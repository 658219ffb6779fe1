"""How a hook looks in a list, and all that is known about it."""

from collections.abc import Iterable, Iterator

from textual.content import Content

from hooks_core.domain.hook import Hook, State
from hooks_core.records.runlog import RunStats
from hooks_core.support.places import Places
from hooks_core.support.text import count, one_line, plain
from hooks_core.workbench.health import advice
from hooks_core.workbench.proofs.status import ProofStatus
from matcha_tui.ui.extensions.parts.sheet import Block, indented, labelled, marked, stacked
from matcha_tui.ui.widgets.clock import duration
from matcha_tui.ui.widgets.labels import without_folders
from matcha_tui.ui.widgets.wording import (
    ACCENT,
    ATTENTION,
    BROKEN,
    DONE,
    MUTED,
    OFF,
    ON,
    Mark,
    dotted,
    line,
    moment,
    text,
)

_WIDEST_TRIGGER = 36
_PROOF_MARKS = {"proven": DONE, "failing": BROKEN, "unproven": OFF}
STATE_MARKS = {
    State.ACTIVE: ON,
    State.DISABLED: OFF,
    State.UNTRUSTED: ATTENTION,
    State.CHANGED: ATTENTION,
    State.DUPLICATE: Mark("=", MUTED),
    State.UNSUPPORTED: Mark("-", MUTED),
    State.INVALID: BROKEN,
}


def trigger_width(hooks: Iterable[Hook]) -> int:
    """The column for marks, events and matchers. A very long matcher does not widen it for the rest."""
    widths = (len(f"  {hook.event} {hook.matcher}") for hook in hooks)
    return max((width + 1 for width in widths if width < _WIDEST_TRIGGER), default=0)


def hook_line(
    hook: Hook, stats: RunStats | None, proof: ProofStatus, column: int, width: int = 500
) -> Content:
    """Where room is short the matcher and the label share it, and the state stays."""
    mark = STATE_MARKS[hook.state]
    state = "" if hook.state is State.ACTIVE else hook.state.value
    if not state and proof.word == "failing":
        mark, state = BROKEN, proof.word
    elif not state and stats and advice(hook, stats):
        mark, state = ATTENTION, "see advice"
    elif not state and proof.word == "proven":
        mark, state = DONE, proof.word
    is_unnamed_command = hook.command and not (hook.status_message or hook.name)
    label = line(
        None, (without_folders(hook.label) if is_unnamed_command else hook.label, "" if hook.runs else MUTED)
    )
    ending = text(state and f" ({state})", mark.style)
    room = width - ending.cell_length - 1
    trigger = line(mark, (hook.event, MUTED), (hook.matcher, ACCENT))
    trigger = trigger.truncate(max(room - label.cell_length, room * 3 // 5), ellipsis=True)
    trigger = trigger.pad_right(max(min(column, room - label.cell_length) - trigger.cell_length, 0))
    return trigger + " " + label.truncate(room - trigger.cell_length, ellipsis=True) + ending


def hook_details(hook: Hook, stats: RunStats | None, proof: ProofStatus, places: Places) -> Iterator[Block]:
    never_fired = ["It has never fired; x tests it."] if hook.state is State.ACTIVE else []
    yield stacked(
        text(hook.label, "bold"),
        text(hook.description, MUTED),
        marked(STATE_MARKS[hook.state], dotted(hook.state.value, hook.state_reason)),
        marked(_PROOF_MARKS[proof.word], dotted(proof.word, proof.summary)),
        *(indented(text(plain(miss))) for miss in proof.misses),
        *(marked(ATTENTION, f"Gets by: {one_line(hole, 200)}") for hole in proof.holes),
        *(marked(ATTENTION, tip) for tip in (advice(hook, stats) if stats else never_fired)),
    )
    yield labelled(*_settings(hook), *_history(stats), ("File", places.short(hook.source)), ("Id", hook.id))


def _settings(hook: Hook) -> list[tuple[str, str]]:
    native = f"{hook.native_event} in its file" if hook.native_event != hook.event else ""
    manner = [
        hook.type,
        f"{hook.timeout:g} s timeout" if hook.gets_payload else "",
        "in the background" if hook.is_async else "",
        "watch only" if hook.watch_only else "",
        "ends the turn" if hook.halt else "",
        f"on failure: {hook.on_failure}" if hook.on_failure != "continue" else "",
    ]
    return [
        ("Event", dotted(hook.event, hook.matcher, native)),
        ("While", hook.origin.owner and f"the {hook.origin.owner} is in use"),
        ("If", hook.condition),
        ("Paths", ", ".join(hook.paths or ())),
        ("Agents", "" if hook.agents is None else ", ".join(hook.agents) or "none"),
        ("Does", hook.summary if hook.summary != hook.type else ""),
        ("Type", dotted(*manner)),
        ("Name", hook.name),
    ]


def _history(stats: RunStats | None) -> list[tuple[str, str]]:
    if stats is None:
        return [("Runs", "none yet")]
    totals = dotted(count(stats.runs, "run"), count(stats.blocks, "block"), count(stats.failures, "failure"))
    return [("Runs", totals), ("Median", duration(stats.median_ms)), ("Last run", moment(stats.last_run))]
