"""What a turn or the chat did to the files."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult

from hooks_core.domain.questions import Section
from matcha_tui.ui.cards.sections import section_content
from matcha_tui.ui.extensions.parts.dialog import Dialog
from matcha_tui.ui.extensions.parts.sheet import Sheet


class ChangesScreen(Dialog[None]):
    DEFAULT_CSS = "ChangesScreen #frame { width: 100%; max-width: 140; }"

    def __init__(self, title: str, sections: Sequence[Section]) -> None:
        super().__init__(title)
        self._sections = sections

    def compose_body(self) -> ComposeResult:
        yield Sheet(partial(section_content, section) for section in self._sections)
