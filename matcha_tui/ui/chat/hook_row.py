"""A hook run's row, and all that is known about the run."""

from textual.content import Content

from hooks_core.domain.runs import HookRun, Outcome
from hooks_core.support.places import Places
from hooks_core.support.text import plain, tail
from matcha_tui.ui.chat.entries import HookUse
from matcha_tui.ui.chat.rows import PREVIEW_LINES, RUNNING, FoldingRow, first_lines, headline, wrapped
from matcha_tui.ui.widgets import clock
from matcha_tui.ui.widgets.labels import without_folders
from matcha_tui.ui.widgets.typeset import MUTED, labelled_lines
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


class HookRow(FoldingRow[HookUse]):
    def heading(self, width: int) -> Content:
        run = self.entry.run
        mark = RUNNING if self.entry.running else run_mark(run.outcome)
        said = f"{run.event} hook running" if self.entry.running else _what_it_did(run)
        is_long_command = run.label == run.command and len(f"{mark[0]} {run.label} · {said}") > width
        label = without_folders(run.label) if is_long_command else run.label
        return headline(mark, Content(plain(label)), Content.styled(plain(said), mark[1]), width)

    def preview(self, width: int) -> Content:
        run = self.entry.run
        said = "\n".join(dict.fromkeys(filter(None, (run.failure, run.reason, run.message, run.rewrite))))
        return first_lines(wrapped(said, width), PREVIEW_LINES)

    def details(self, width: int) -> Content:
        run = self.entry.run
        if self.entry.running:
            return wrapped(run.command, width, MUTED)
        return run_details(run, self.view.places, width)


def _what_it_did(run: HookRun) -> str:
    """It names the event, since a label alone does not say that the row is a hook's."""
    said = run.headline.partition(":")[0]
    return said if run.outcome in (Outcome.BLOCKED, Outcome.PASSED) else f"{run.event} hook {said}"


def run_mark(outcome: Outcome) -> Mark:
    """The outcome's glyph and colour. A hollow one means that the run changed nothing."""
    return Mark(*_MARKS.get(outcome, ("○", "$text-warning")))


def run_details(run: HookRun, places: Places, width: int) -> Content:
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
    return labelled_lines(((label, plain(value).strip()) for label, value in fields), width)
