"""Loading hooks from one more path."""

from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from hooks_core.system import HookSystem
from matcha_tui.ui.extensions.parts.fields import Field, Form, TextBox
from matcha_tui.ui.widgets.wording import text

_ABOUT = (
    "A hook file, a folder of them, or a Claude Code plugin folder. "
    "Its hooks will run in every project, like your Global ones."
)


class AddPathForm(Form[Path]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "add", "add", priority=True)]
    DEFAULT_CSS = """
    AddPathForm {
        #frame { height: auto; max-width: 76; }
        Field { margin: 1 0; }
    }
    """

    def __init__(self, hooks: HookSystem) -> None:
        super().__init__(hooks, "Add a path")
        self._path = TextBox(hint="such as ~/team/hooks")

    def compose_body(self) -> ComposeResult:
        yield Static(text(_ABOUT))
        yield Field("Path", self._path)

    def action_add(self) -> None:
        with self.reporting_errors():
            self.finish(self.hooks.add_path(self._path.value))
