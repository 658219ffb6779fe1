"""Typing in a provider's API key."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, Static

from hooks_core.support.keys import KEYS_FILE, stored_keys
from hooks_core.support.places import Places
from matcha_tui.agent.model.key_store import forget_key, save_key
from matcha_tui.agent.model.providers import provider_of
from matcha_tui.ui.extensions.parts.dialog import Dialog
from matcha_tui.ui.widgets.wording import text


class _SecretInput(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "save")]


class KeyEntry(Dialog[str]):
    """Dismissed with what to tell the user, or with None if nothing has changed."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "forget", "remove the saved key", priority=True)
    ]
    DEFAULT_CSS = """
    KeyEntry {
        #frame { width: 100%; max-width: 76; height: auto; }
        Input { margin: 1 0; background: $surface; }
    }
    """

    def __init__(self, places: Places, model: str) -> None:
        super().__init__("Enter an API key")
        self._places, self._model, self._provider = places, model, provider_of(model)
        self._variable = self._provider.key_variables[0]
        self._file = places.short(places.matcha_home / KEYS_FILE)

    def compose_body(self) -> ComposeResult:
        about = (
            f"Paste the key for {self._model}. It is saved in {self._file}, which only you can read, "
            "and is not passed to commands or hooks."
        )
        if self._provider.key and not self._provider.key_is_stored:
            about += f" While {self._provider.key_name} is set, that is used instead."
        yield Static(text(about))
        secret = _SecretInput(placeholder=self._variable, password=True, compact=True)
        secret.cursor_blink = False
        yield secret

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "forget" or self._variable in stored_keys()

    @on(Input.Submitted)
    def _save(self, message: Input.Submitted) -> None:
        with self.reporting_errors():
            save_key(self._places, self._variable, message.value)
            self.finish(f"The key is saved in {self._file}. Change or remove it with /key.")

    def action_forget(self) -> None:
        with self.reporting_errors():
            forget_key(self._places, self._variable)
            self.finish(f"The key is removed from {self._file}.")
