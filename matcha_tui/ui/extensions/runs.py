"""The Recent runs view."""

from collections.abc import Iterator
from functools import partial

from textual.content import Content

from hooks_core.facts import HookFinished
from hooks_core.places import Places
from hooks_core.runs import HookRun
from hooks_core.text import plain
from matcha_tui.ui.chat.run_details import run_details, run_mark
from matcha_tui.ui.extensions.browser import Browser
from matcha_tui.ui.extensions.rows import Row
from matcha_tui.ui.extensions.sheet import Block, labelled, marked, stacked
from matcha_tui.ui.extensions.wording import MUTED, Mark, line, moment, text
from matcha_tui.ui.labels import without_folders

_MOST_SHOWN = 300
_OUTCOME_WIDTH = 8


def run_report(run: HookRun, places: Places) -> Block:
    return stacked(
        labelled(("When", moment(run.started_at)), ("Tool", run.tool)), partial(run_details, run, places)
    )


class RunsView(Browser[HookRun]):
    FOLLOWS = (HookFinished,)

    def rows(self) -> list[Row[HookRun]]:
        return [_row(run) for run in self.hooks.runs.recent(limit=_MOST_SHOWN)]

    def describe(self, item: HookRun) -> Iterator[Block]:
        yield stacked(text(item.label, "bold"), marked(Mark(*run_mark(item.outcome)), plain(item.headline)))
        yield run_report(item, self.hooks.places)

    def when_empty(self) -> Iterator[Block]:
        yield text("No hook has run in this project yet", "bold")
        yield text("Every run is listed here, also one that had no objection and left no row in the chat.")


def _row(run: HookRun) -> Row[HookRun]:
    mark = Mark(*run_mark(run.outcome))

    def cells() -> Content:
        outcome = text(run.outcome.value.ljust(_OUTCOME_WIDTH), mark.style)
        label = without_folders(run.label) if run.label == run.command else run.label
        return Content(" ").join(
            [line(mark, (moment(run.started_at), MUTED)), outcome, line(None, (label, ""))]
        )

    keywords = (run.hook_id, run.command, run.event, run.tool, run.reason, run.failure)
    return Row(run.id, cells, run, " ".join(keywords))
