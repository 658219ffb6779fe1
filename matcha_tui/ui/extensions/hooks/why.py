"""What each hook did with an event, or why it did not run."""

from collections.abc import Iterator, Sequence
from functools import partial

from textual.app import ComposeResult

from hooks_core.domain.call_summary import main_argument
from hooks_core.domain.events import ToolCall
from hooks_core.support.places import Places
from hooks_core.support.text import plain
from hooks_core.system import HookSystem
from hooks_core.workbench.trial import HookTrial, detail_of, why
from matcha_tui.ui.chat.hook_row import run_details, run_mark
from matcha_tui.ui.extensions.hooks.details import STATE_MARKS
from matcha_tui.ui.extensions.parts.dialog import HooksDialog
from matcha_tui.ui.extensions.parts.sheet import Block, Sheet, indented, stacked
from matcha_tui.ui.widgets.wording import MUTED, OFF, dotted, text


def explanations(lines: Sequence[HookTrial], places: Places) -> Iterator[Block]:
    """The hooks that ran come first."""
    for line in sorted(lines, key=lambda line: line.run is None):
        hook, run = line.hook, line.run
        below: list[Block] = [] if run and line.detail == detail_of(run) else [text(plain(line.detail))]
        if run:
            mark = run_mark(run.outcome)
            below.append(partial(run_details, run, places))
        else:
            mark = OFF if hook.runs else STATE_MARKS[hook.state]
            below.append(text(dotted(hook.event, hook.matcher, places.short(hook.source)), MUTED))
        yield stacked(mark.before(f"{line.outcome} ") + text(hook.label, "bold"), indented(stacked(*below)))


class WhyScreen(HooksDialog[None]):
    def __init__(self, hooks: HookSystem, call: ToolCall) -> None:
        super().__init__(hooks, "What the hooks did")
        self._call = call

    def compose_body(self) -> ComposeResult:
        call = text(f"{self._call.name}  ", "bold") + text(main_argument(self._call.input, 400))
        lines = explanations(why(self.hooks, self._call), self.hooks.places)
        yield Sheet([call, *(list(lines) or [text("No hook here is for a tool event.", MUTED)])])
