"""The lines around the prompt: what is going on, where things stand, and which keys work."""

from collections.abc import Callable, Sequence
from pathlib import Path

from textual.content import Content

from hooks_core.domain.events import PermissionMode
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import count, one_line, visible
from matcha_tui.ui.widgets import clock
from matcha_tui.ui.widgets.typeset import MUTED, NEWLINE, Typeset, hanging, key_hints

_SPINNER = "◐◓◑◒"
_SPIN_SECONDS = 0.25
_MOST_QUEUED_SHOWN = 3
_FULL_CONTEXT = 80
_MODE_STYLES = {
    PermissionMode.ASK: "$text-primary",
    PermissionMode.ACCEPT_EDITS: "$text-warning",
    PermissionMode.SANDBOXED: "$text-success",
    PermissionMode.PLAN: "$text-accent",
    PermissionMode.READ_ONLY: "$text-secondary",
    PermissionMode.FULL_ACCESS: "bold $text-error",
}
_DOT = Content.styled(" · ", MUTED)


@lazy_dataclass(frozen=True, kw_only=True)
class Status:
    mode: PermissionMode
    model: str | None
    context_percent: int | None
    cost: float | None
    hooks: int
    not_trusted: int
    """Of the hooks."""
    to_review: int
    """Servers and agents too."""
    problems: int
    jobs: int = 0


class StatusLine(Typeset):
    DEFAULT_CSS = "StatusLine { margin: 0 1; }"

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = one_line(visible(folder), 500)
        self.status: Status | None = None

    def show(self, status: Status) -> None:
        if status != self.status:
            self.status = status
            self.redraw()

    def typeset(self, width: int) -> Content:
        """Where room is short the folder and the model shrink, then go; the mode and the hooks stay."""
        if self.status is None:
            return Content.styled(self._folder, MUTED)
        model = one_line(visible(self.status.model or ""), 200)
        name, short_model = Path(self._folder).name, model.partition(":")[2] or model
        forms = [
            (self._folder, model, "% context"),
            (self._folder, short_model, "% context"),
            (name, short_model, "% context"),
            (name, short_model, "%"),
            ("", short_model, "%"),
            ("", one_line(short_model, 10), "%"),
        ]
        lines = [_status_line(self.status, *form) for form in forms]
        return next((line for line in lines if line.cell_length <= width), lines[-1])


def _status_line(status: Status, folder: str, model: str, percent: str) -> Content:
    used = status.context_percent
    only_hooks_wait = status.not_trusted == status.to_review
    waiting = Content.styled(
        f"{status.to_review:,} {'not trusted' if only_hooks_wait else 'to review'}"
        if status.to_review
        else "",
        "$text-warning",
    )
    hooks = [
        Content.styled(count(status.hooks, "hook"), MUTED),
        waiting if only_hooks_wait else None,
        Content.styled(count(status.problems, "problem") if status.problems else "", "$text-error"),
    ]
    parts = [
        Content.styled(folder, MUTED),
        Content.styled(status.mode.label, _MODE_STYLES[status.mode]),
        Content.styled(count(status.jobs, "job") if status.jobs else "", "$text-accent"),
        Content.styled(model, MUTED) if model else Content.styled("no model", "$text-warning"),
        Content.styled(
            "" if used is None else f"{used}{percent}",
            "$text-warning" if used and used >= _FULL_CONTEXT else MUTED,
        ),
        Content.styled(f"${status.cost:,.{2 if status.cost >= 0.01 else 4}f}" if status.cost else "", MUTED),
        Content.styled(", ", MUTED).join(filter(None, hooks)),
        None if only_hooks_wait else waiting,
    ]
    return _DOT.join(filter(None, parts))


class ActivityLine(Typeset):
    """What the session is busy with, and the messages that wait their turn."""

    DEFAULT_CSS = "ActivityLine { margin: 0 1; }"

    def __init__(self) -> None:
        super().__init__()
        self.activity = ""
        self._since = 0.0
        self._is_paused = False
        self._queued: Sequence[str] = ()

    def show_activity(self, activity: str) -> None:
        self.activity, self._since = activity, clock.monotonic()
        self.redraw()

    def show_paused(self, is_paused: bool) -> None:
        """While a card waits, only the queue shows."""
        self._is_paused = is_paused
        self.redraw()

    def show_queue(self, queued: Sequence[str]) -> None:
        if tuple(queued) != self._queued:
            self._queued = tuple(queued)
            self.redraw()

    def on_mount(self) -> None:
        self.set_interval(_SPIN_SECONDS, self._spin)

    def _spin(self) -> None:
        if self.activity:
            self.redraw()

    def typeset(self, width: int) -> Content:
        lines = [
            Content.assemble(("  queued › ", MUTED), one_line(visible(text[: width * 2]), width))
            for text in self._queued[:_MOST_QUEUED_SHOWN]
        ]
        if (more := len(self._queued) - _MOST_QUEUED_SHOWN) > 0:
            lines.append(Content.styled(f"  and {more:,} more", MUTED))
        if self.activity and not self._is_paused:
            seconds = clock.monotonic() - self._since
            frame = _SPINNER[int(seconds / _SPIN_SECONDS) % len(_SPINNER)]
            elapsed = f" {clock.duration(int(seconds) * 1000)}" if seconds >= 1 else ""
            lines.insert(
                0, Content.assemble((f"{frame} {self.activity}…", "$text-primary"), (elapsed, MUTED))
            )
        return NEWLINE.join(lines)


class TrustOffer(Typeset):
    """The offer of a review at launch. It never takes focus, so it takes nothing that is being typed."""

    DEFAULT_CSS = "TrustOffer { display: none; padding: 0 1; border: round $warning; }"

    def typeset(self, width: int) -> Content:
        title = Content.styled("This project brings hooks or servers that await your review.", "bold")
        return NEWLINE.join(
            [
                hanging(Content.styled("! ", "bold $text-warning"), title, width),
                Content("  ") + key_hints([("^t", "Review"), ("esc", "Go on without them")], width - 2),
            ]
        )


class KeyLine(Typeset):
    """The footer."""

    DEFAULT_CSS = "KeyLine { height: 1; margin: 0 1; }"
    ALLOW_SELECT = False

    def __init__(self, hints: Callable[[], list[tuple[str, str]]]) -> None:
        super().__init__()
        self._hints = hints
        self._shown: list[tuple[str, str]] = []

    def update(self) -> None:
        if self._hints() != self._shown:
            self.redraw()

    def typeset(self, width: int) -> Content:
        self._shown = self._hints()
        return key_hints(self._shown, width)
