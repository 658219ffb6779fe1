"""The model's task list, above the prompt while any of it is left to do."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.content import Content

from hooks_core.support.text import one_line, visible
from matcha_tui.ui.widgets.typeset import MUTED, NEWLINE, Typeset

if TYPE_CHECKING:
    from hooks_core.records.kinds import TaskRecord

_MARKS = {"completed": ("✓", "$text-success"), "in_progress": ("●", "$text-primary"), "pending": ("○", MUTED)}
_STYLES = {"completed": MUTED, "in_progress": "bold", "pending": ""}


class TaskPanel(Typeset):
    DEFAULT_CSS = "TaskPanel { margin: 0 1; }"

    def __init__(self) -> None:
        super().__init__()
        self._tasks: Sequence[TaskRecord] = ()
        self._is_working = False

    def show(self, tasks: Sequence["TaskRecord"], *, is_working: bool) -> None:
        if (tasks, is_working) != (self._tasks, self._is_working):
            self._tasks, self._is_working = tasks, is_working
            self.redraw()

    def typeset(self, width: int) -> Content:
        """Where they do not all fit, it shows those around the one in hand; between turns, only that one."""
        statuses = [task.status for task in self._tasks]
        current = next(
            (statuses.index(status) for status in ("in_progress", "pending") if status in statuses), None
        )
        if current is None:
            return Content()
        room = min(max(self.app.size.height // 5, 2), 8) if self._is_working else 1
        first = max(min(current - (room > 1), len(statuses) - room), 0)
        more = " · /tasks shows all" if len(statuses) > room else ""
        title = Content.assemble(
            ("Tasks", "bold"), (f" · {statuses.count('completed')} of {len(statuses)} done{more}", MUTED)
        )
        lines = (
            Content.assemble(
                "  ",
                _MARKS[task.status],
                " ",
                (one_line(visible(task.subject), max(width - 4, 1)), _STYLES[task.status]),
            )
            for task in self._tasks[first : first + room]
        )
        return NEWLINE.join([Content(), title, *lines])
