"""Running a file's hooks over past tool calls."""

from collections import Counter
from collections.abc import Iterator
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import ProgressBar

from hooks_core.dialects import DIALECT_NAMES
from hooks_core.domain.call_summary import main_argument
from hooks_core.domain.hook import Hook
from hooks_core.domain.questions import Section
from hooks_core.support.errors import HookError
from hooks_core.support.text import one_line, plain
from hooks_core.system import HookSystem
from hooks_core.workbench.named_file import typed_path
from hooks_core.workbench.replay import SIDE_EFFECTS_WARNING, Replay, ReplayedCall, replay
from hooks_core.workbench.report import LISTED_FINDINGS, replay_summary
from matcha_tui.ui.extensions.parts.dialog import yes_or_no
from matcha_tui.ui.extensions.parts.fields import Chooser, Field, ResultsForm, TextBox
from matcha_tui.ui.extensions.parts.sheet import Block, indented, marked, stacked
from matcha_tui.ui.widgets.wording import ATTENTION, BROKEN, MUTED, OFF, heading, text

_BY_PLACE = "from the file's place"


class ReplayForm(ResultsForm):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "start", "replay", priority=True),
        Binding("escape", "cancel", "cancel", key_display="esc"),
        Binding("escape", "close", "close", key_display="esc"),
    ]
    DEFAULT_CSS = "ReplayForm ProgressBar { display: none; Bar { width: 1fr; } }"

    def __init__(self, hooks: HookSystem, hook: Hook | None = None) -> None:
        super().__init__(hooks, "Replay past tool calls", [marked(ATTENTION, SIDE_EFFECTS_WARNING)])
        self._file = TextBox(_path_to_type(hooks, hook), "the file whose PreToolUse hooks should run")
        self._source = TextBox(hint="this project's chats, or a path")
        self._dialect = Chooser([_BY_PLACE, *DIALECT_NAMES])
        self._progress = ProgressBar(total=100, show_eta=False)

    def compose_body(self) -> ComposeResult:
        yield Field("Hook file", self._file)
        yield Field("Transcripts", self._source)
        yield Field("Dialect", self._dialect)
        yield self._progress
        yield self.results

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "start":
            return not self._progress.display or None
        return action != "cancel" or self._progress.display

    def action_cancel(self) -> None:
        self.workers.cancel_node(self)
        self.report("Cancelled. What the hooks had already done is not undone.", OFF)

    @work(exclusive=True)
    async def action_start(self) -> None:
        with self.reporting_errors():
            if not (file := self._file.value.strip()):
                raise HookError("Name a hook file.")
            if not await self._may_run(file):
                return
            self._show_running(True)
            try:
                result = await replay(
                    self.hooks.places,
                    file,
                    dialect=None if self._dialect.value == _BY_PLACE else self._dialect.value,
                    source=self._source.value.strip() or None,
                    on_progress=lambda done, total: self._progress.update(
                        progress=100 * done // (total or 1)
                    ),
                )
            finally:
                self._show_running(False)
            self.results.show(_describe(result))

    async def _may_run(self, file: str) -> bool:
        """Replay runs a file as if trusted, and the form may have filled in its name: so show what waits."""
        places = self.hooks.places
        path = typed_path(places, file).resolve()
        if not any(waiting.source.resolve() == path for waiting in self.hooks.catalog.awaiting_review):
            return True
        items = [item for item in self.hooks.trust.review().items if item.file.resolve() == path]
        sections = [Section("", f"{places.short(path)} is not trusted.", "warning")]
        sections += (section for item in items for section in item.sections)
        return await self.confirm(yes_or_no("trust", "Run these hooks anyway?", sections, "Replay", "Back"))

    def _show_running(self, running: bool) -> None:
        self._progress.update(progress=0)
        self._progress.display = running
        if running:
            self.report(None)
        self.refresh_bindings()


def _path_to_type(hooks: HookSystem, hook: Hook | None) -> str:
    # A short name is relative to the project's root, and a typed one to the launch folder.
    if hook is None:
        return ""
    return hooks.places.short(hook.source) if hooks.places.launch == hooks.places.root else str(hook.source)


def _describe(result: Replay) -> Iterator[Block]:
    yield stacked(
        text(replay_summary(result), "bold"),
        *(marked(BROKEN, problem.message) for problem in result.problems),
        *(marked(ATTENTION, note) for note in result.notes),
    )
    for kind, findings in result.findings.items():
        if findings:
            yield stacked(heading(kind.capitalize(), len(findings)), *_commonest(findings))


def _commonest(findings: list[ReplayedCall]) -> Iterator[Block]:
    tally = Counter(
        (found.tool_name, main_argument(found.tool_input, 200), found.reason) for found in findings
    )
    for (tool, call, reason), times in tally.most_common(LISTED_FINDINGS):
        yield text(f"{times:,}× {tool} ", MUTED) + text(call)
        yield indented(text(one_line(plain(reason), 300), MUTED))
    if (rest := len(tally) - LISTED_FINDINGS) > 0:
        yield text(f"and {rest:,} more; matcha hooks replay --json has them all", MUTED)
