"""Every key and command, on one screen."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from matcha_tui.commands.table import COMMANDS
from matcha_tui.ui.extensions.parts.dialog import Dialog
from matcha_tui.ui.extensions.parts.sheet import Sheet
from matcha_tui.ui.widgets.typeset import NEWLINE, hanging

_KEYS = {
    "Writing": (
        ("Enter", "Send. During a turn, the model gets it at its next step"),
        ("Ctrl+J", "New line; so are Shift+Enter, and \\ then Enter"),
        ("↑ ↓", "Earlier messages"),
        ("/ @ !", "A command, a file, a shell command"),
        ("Ctrl+G", "Write in $EDITOR"),
    ),
    "The chat": (
        ("Esc", "Stop generating"),
        ("Esc Esc", "Rewind files and chat to before a message"),
        ("Shift+Tab", "Next mode: Ask, Accept edits, Sandboxed, Plan, Read only"),
        ("PgUp PgDn", "Scroll"),
        (
            "Tab",
            "Go to a waiting card, or walk the rows: ↑ ↓ move, Enter expands, "
            "w says what each hook did, e saves an example",
        ),
        ("Ctrl+O", "Expand or fold every row"),
        ("Ctrl+Y", "Copy the last reply"),
        ("F2", "Hooks, plugins, skills, servers and permissions"),
        ("Ctrl+T", "Review what this project wants to run"),
        ("Ctrl+C", "Copy the selection, stop the turn or clear the prompt. Twice: quit"),
    ),
}


def _table(title: str, rows: Sequence[tuple[str, str]], width: int) -> Content:
    column = max(9, *(len(key) for key, _ in rows)) + 2
    lines = (
        hanging(Content.styled(f"{key:<{column}}", "$text-primary"), Content(meaning), width)
        for key, meaning in rows
    )
    return NEWLINE.join([Content.styled(title, "bold"), *lines])


class HelpScreen(Dialog[None]):
    DEFAULT_CSS = "HelpScreen #frame { width: 100%; max-width: 100; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("f1", "close", show=False)]

    def __init__(self) -> None:
        super().__init__("Keys and commands")

    def compose_body(self) -> ComposeResult:
        commands = [(f"/{c.name} {c.arguments}".strip(), c.summary) for c in COMMANDS if not c.hidden]
        yield Sheet(partial(_table, *table) for table in (_KEYS | {"Commands": tuple(commands)}).items())
