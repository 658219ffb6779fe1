"""All that is known about one run of a hook."""

from textual.content import Content

from hooks_core.domain.runs import HookRun, Outcome
from hooks_core.support.places import Places
from hooks_core.support.text import plain, tail
from matcha_tui.ui.widgets import clock
from matcha_tui.ui.widgets.typeset import MUTED, NEWLINE, hanging
from matcha_tui.ui.widgets.wording import Mark, dotted

_LONGEST_STREAM = 4_000
_MARKS = {
    Outcome.PASSED: ("✓", "$text-success"),
    Outcome.ALLOWED: ("✓", "$text-success"),
    Outcome.REMINDED: ("●", "$text-secondary"),
    Outcome.MESSAGED: ("●", "$text-secondary"),
    Outcome.REWROTE: ("↻", "$text-secondary"),
    Outcome.REPLACED: ("↻", "$text-secondary"),
    Outcome.ASKED: ("?", "$text-warning"),
    Outcome.BLOCKED: ("✗", "$text-error"),
    Outcome.HALTED: ("■", "$text-error"),
    Outcome.FAILED: ("!", "$text-warning"),
    Outcome.INTERRUPTED: ("■", MUTED),
}


def run_mark(outcome: Outcome) -> Mark:
    """The outcome's glyph and colour. A hollow one means that the run changed nothing."""
    return Mark(*_MARKS.get(outcome, ("○", "$text-warning")))


def run_details(run: HookRun, places: Places, width: int) -> Content:
    """One labelled line for each thing that the run has. Long values wrap in their column."""
    exit_code = "" if run.exit_code is None else f"exit {run.exit_code}"
    # A heading may cut a longer label.
    is_told = run.command in (run.reason, run.reminder) or (
        run.command == run.label and len(run.label) <= width // 3
    )
    stderr_is_reason = run.reason and run.stderr.strip() == run.reason.strip()
    fields = [
        ("Event", dotted(run.event, run.matcher and f"matcher {run.matcher}")),
        ("Took", dotted(clock.duration(run.duration_ms), exit_code, "in the background" * run.in_background)),
        ("Agent", "" if run.agent == "main" else run.agent),
        ("Failure", run.failure),
        ("Reason", run.reason),
        ("Message", run.message),
        ("Reminder", run.reminder),
        ("Rewrite", run.rewrite),
        ("Stdout", "" if run.stdout.strip() == run.reminder.strip() else tail(run.stdout, _LONGEST_STREAM)),
        ("Stderr", "(same as the reason)" if stderr_is_reason else tail(run.stderr, _LONGEST_STREAM)),
        *(("Note", note) for note in run.notes),
        ("Runs", "" if is_told else run.command),
        ("Source", run.source and places.short(run.source)),
    ]
    return NEWLINE.join(
        hanging(Content.styled(f"{label:<10}", MUTED), Content(plain(value).strip()), width)
        for label, value in fields
        if value.strip()
    )
