"""Saving a tool call of the chat as an example."""

from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from hooks_core.domain.call_summary import main_argument
from hooks_core.domain.events import EventName, ToolCall
from hooks_core.domain.hook import Hook
from hooks_core.domain.tools import claude_names
from hooks_core.domain.verdict import Decision, decision_of
from hooks_core.editing.editor import EditResult
from hooks_core.editing.plan import Edit
from hooks_core.support.masking import redact
from hooks_core.support.text import one_line
from hooks_core.system import HookSystem
from hooks_core.workbench.proofs.examples import EXPECTATIONS, example_of
from hooks_core.workbench.trial import HookTrial, why
from matcha_tui.ui.extensions.parts.fields import Chooser, Field, Form
from matcha_tui.ui.extensions.parts.sheet import Sheet
from matcha_tui.ui.widgets.wording import MUTED, text

_ABOUT = "An example is a call with what the hooks should decide. `matcha hooks test` runs them all."
_TOGETHER = {"all hooks together (Global)": "user", "all hooks together (Project)": "project"}


class ExampleForm(Form[EditResult]):
    """It opens on what happened to the call, and on the hook that decided it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "save", "save", priority=True)]
    DEFAULT_CSS = "ExampleForm Sheet { margin-top: 1; }"

    def __init__(self, hooks: HookSystem, call: ToolCall) -> None:
        super().__init__(hooks, "Save as an example")
        self._call = call
        lines = [line for line in why(hooks, call) if line.hook.event == EventName.PRE_TOOL_USE]
        lines.sort(key=lambda line: (list(Decision).index(_decision(line)), bool(line.run)), reverse=True)
        editable = (line.hook for line in lines if line.hook.is_own and line.hook.runs and line.hook.triggers)
        self._hooks: dict[str, Hook] = {f"{n}. {one_line(h.label, 50)}": h for n, h in enumerate(editable, 1)}
        decider = lines[0] if lines and lines[0].run else None
        is_own = decider is not None and decider.hook in self._hooks.values()
        self._expect = Chooser([word.value for word in EXPECTATIONS], _decision(decider).value)
        self._owner = Chooser([*self._hooks, *_TOGETHER], "" if is_own else next(iter(_TOGETHER)))

    def compose_body(self) -> ComposeResult:
        yield Field("Should", self._expect)
        yield Field("Example of", self._owner)
        name, summary = claude_names(self._call)[0], redact(main_argument(self._call.input, 400))
        yield Sheet([text(f"{name}  ", "bold") + text(summary), text(_ABOUT, MUTED)])

    @work(exclusive=True)
    async def action_save(self) -> None:
        with self.reporting_errors():
            if result := await self.write(self._plan()):
                self.app.notify("Saved the example.")
                self.finish(result)

    def _plan(self) -> Edit:
        example = example_of(self._call, Decision(self._expect.value), self.hooks.places)
        if (hook := self._hooks.get(self._owner.value)) is None:
            scope = _TOGETHER[self._owner.value]
            event = {"event": EventName.PRE_TOOL_USE.value}
            return self.hooks.editor.plan_example("user" if scope == "user" else "project", event | example)
        written = hook.examples if isinstance(hook.examples, list) else []
        others = [
            old for old in written if not (isinstance(old, dict) and old.get("input") == example["input"])
        ]
        return self.hooks.editor.plan_change(hook.id, {"examples": [*others, example]})


def _decision(line: HookTrial | None) -> Decision:
    return decision_of(line.run) if line and line.run else Decision.PASS
