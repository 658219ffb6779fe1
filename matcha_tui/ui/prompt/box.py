"""The box where messages are typed."""

from typing import ClassVar

from textual import events
from textual.app import SuspendNotSupported
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import TextArea

from hooks_core.support.errors import MatchaError
from hooks_core.support.places import Places
from matcha_tui.ui.prompt.completion import Completion, word_to_complete
from matcha_tui.ui.prompt.history import PromptHistory
from matcha_tui.ui.prompt.menu import CompletionMenu
from matcha_tui.ui.prompt.pastes import Pastes
from matcha_tui.ui.widgets.line_keys import LINE_KEYS

PLACEHOLDER = "Message Matcha…   / commands   @ files   ! shell"
_MOST_PASTED_LINES = 12
_MOST_DRAFT_LINES = 200


class PromptBox(TextArea):
    DEFAULT_CSS = """
    PromptBox {
        height: auto;
        max-height: 40vh;
        padding: 0 1;
        border: round $border-blurred;
        background: transparent;
        scrollbar-size-vertical: 1;
        &:focus { border: round $primary; }
        &.-shell:focus { border: round $accent; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "send", "Send"),
        Binding("shift+enter,ctrl+j,alt+enter", "new_line", "New line"),
        Binding("tab", "complete", "Complete"),
        Binding("escape", "close_menu", "Close the menu"),
        Binding("up,ctrl+p", "vertical(-1)", "Up"),
        Binding("down,ctrl+n", "vertical(1)", "Down"),
        Binding("ctrl+g", "edit_outside", "Open in the editor"),
        *LINE_KEYS,
    ]

    class Submitted(Message):
        def __init__(self, text: str) -> None:
            super().__init__()
            self.text = text

    class EnterOnEmpty(Message):
        pass

    def __init__(self, places: Places, menu: CompletionMenu) -> None:
        super().__init__(placeholder=PLACEHOLDER, highlight_cursor_line=False)
        self.cursor_blink = False
        self._menu = menu
        self._prompts = PromptHistory(places)
        self._pastes = Pastes()

    @property
    def draft(self) -> str:
        """What would be sent, with its pastes in full."""
        return self._pastes.expand(self.text)

    def give_back(self, text: str) -> None:
        """Put a message that was not sent before whatever has been typed since."""
        returned = self._pastes.condense(text, most_lines=_MOST_DRAFT_LINES)
        self._show(f"{returned}\n{self.text}" if self.text.strip() else returned)

    def put_away(self) -> None:
        """Empty the box. Up brings its text back."""
        if self.draft.strip():
            self._prompts.add(self.draft)
        self._show("")

    def paste(self, text: str) -> None:
        self._type(self._pastes.condense(text, most_lines=_MOST_PASTED_LINES))

    async def on_key(self, event: events.Key) -> None:
        # A binding would run only once its key had bubbled to the app, after letters that were typed later.
        for binding in self._bindings.key_to_bindings.get(event.key, ()):
            if await self.app.run_action(binding.action, self):
                event.stop()
                event.prevent_default()
                return

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.paste(event.text)

    def on_text_area_changed(self) -> None:
        self.set_class(self.text.startswith("!"), "-shell")
        self._menu.offer(self._word)

    def on_text_area_selection_changed(self) -> None:
        self._menu.offer(self._word)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("complete", "close_menu"):
            return self._menu.chosen is not None
        return super().check_action(action, parameters)

    def action_send(self) -> None:
        if self._before_cursor.endswith("\\"):
            self.action_delete_left()
            self.action_new_line()
            return
        if (chosen := self._completion) and chosen.text != self._word:
            self.action_complete()
            if chosen.text.startswith("@") or chosen.arguments[:1] not in ("", "["):
                return
        if text := self.draft.strip():
            self._prompts.add(text)
            self._show("")
            self.post_message(self.Submitted(text))
        else:
            self.post_message(self.EnterOnEmpty())

    def action_new_line(self) -> None:
        self._type("\n")

    def action_complete(self) -> None:
        if chosen := self._completion:
            row, column = self.cursor_location
            if chosen.text.startswith("/"):
                self._show(f"{chosen.text} ")
            else:
                self.replace(f"{chosen.text} ", (row, column - len(self._word)), (row, column))

    def action_close_menu(self) -> None:
        self._menu.close()

    def action_delete_left(self) -> None:
        if self.selection.is_empty and (label := self._pastes.label_ending(self._before_cursor)):
            row, column = self.cursor_location
            self.delete((row, column - len(label)), (row, column))
        else:
            super().action_delete_left()

    def action_vertical(self, step: int) -> None:
        is_edge = self.navigator.is_first_wrapped_line if step < 0 else self.navigator.is_last_wrapped_line
        if self._menu.chosen:
            self._menu.move(step)
        elif is_edge(self.cursor_location) and (text := self._prompts.step(-step, self.draft)) is not None:
            self._show(self._pastes.condense(text, most_lines=_MOST_DRAFT_LINES))
            self._menu.close()
        elif step < 0:
            self.action_cursor_up()
        else:
            self.action_cursor_down()

    def action_edit_outside(self) -> None:
        from matcha_tui.ui.prompt.editor import edit_outside

        try:
            with self.app.suspend():
                # Textual would not take the terminal back after an exception.
                try:
                    self._show(self._pastes.condense(edit_outside(self.draft), most_lines=_MOST_DRAFT_LINES))
                except MatchaError as error:
                    self.notify(str(error), severity="error")
        except SuspendNotSupported:
            self.notify("This terminal cannot be handed to an editor.", severity="error")

    @property
    def _before_cursor(self) -> str:
        row, column = self.cursor_location
        return self.document.get_line(row)[:column]

    @property
    def _word(self) -> str:
        return word_to_complete(self.text, self._before_cursor)

    @property
    def _completion(self) -> Completion | None:
        """The menu's choice, unless typing has run ahead of the menu."""
        self._menu.offer(self._word)
        return self._menu.chosen if self._menu.word == self._word else None

    def _type(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def _show(self, text: str) -> None:
        self.replace(text, (0, 0), self.document.end, maintain_selection_offset=False)
        self._menu.offer(self._word)
