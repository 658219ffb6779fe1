"""The Recent runs view."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from textual.content import Content

from hooks_core.domain.call_summary import summarize_call
from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import HookFinished
from hooks_core.domain.runs import HookRun
from hooks_core.support.masking import redact
from hooks_core.support.text import one_line, plain
from matcha_tui.ui.chat.hook_row import run_details, run_mark
from matcha_tui.ui.extensions.parts.browser import Browser
from matcha_tui.ui.extensions.parts.dialog import HooksDialog
from matcha_tui.ui.extensions.parts.rows import ListRow
from matcha_tui.ui.extensions.parts.sheet import Block, labelled, marked, stacked
from matcha_tui.ui.widgets.labels import without_folders
from matcha_tui.ui.widgets.wording import ACCENT, MUTED, line, moment, text

_MOST_SHOWN = 300
_OUTCOME_WIDTH = 8
_LONGEST_AIM = 400

CallFinder = Callable[[HookRun], ToolCall | None]
"""The run log holds no tool's input, so only the open chat can tell what a run was about."""


class RunsView(Browser[HookRun]):
    FOLLOWS = (HookFinished,)

    def __init__(self, dialog: HooksDialog[Any], call_of: CallFinder) -> None:
        super().__init__(dialog)
        self._call_of = call_of

    def rows(self) -> list[ListRow[HookRun]]:
        return [_row(run) for run in self.hooks.runs.recent(limit=_MOST_SHOWN)]

    def describe(self, item: HookRun) -> Iterator[Block]:
        yield stacked(text(item.label, "bold"), marked(run_mark(item.outcome), plain(item.headline)))
        call, places = self._call_of(item), self.hooks.places
        aim = one_line(redact(summarize_call(call, places)), _LONGEST_AIM) if call else ""
        yield stacked(
            labelled(
                ("When", moment(item.started_at)), ("In", item.host), ("Tool", item.tool), ("Call", aim)
            ),
            partial(run_details, item, places),
        )

    def when_empty(self) -> Iterator[Block]:
        yield text("No hook has run in this project yet", "bold")
        yield text("Every run is listed here, also one that had no objection and left no row in the chat.")


def _row(run: HookRun) -> ListRow[HookRun]:
    mark = run_mark(run.outcome)

    def cells() -> Content:
        outcome = text(run.outcome.value.ljust(_OUTCOME_WIDTH), mark.style)
        label = without_folders(run.label) if run.label == run.command else run.label
        return Content(" ").join(
            [
                line(mark, (moment(run.started_at), MUTED)),
                outcome,
                line(None, (run.host, ACCENT), (label, "")),
            ]
        )

    keywords = (run.hook_id, run.command, run.event, run.tool, run.reason, run.failure)
    return ListRow(run.id, cells, run, " ".join(keywords))
