"""The terminal app: wiring, and how it starts and ends."""

import asyncio
import gc
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from textual import events, work
from textual.app import App
from textual.binding import Binding, BindingType
from textual.notifications import SeverityLevel
from textual.reactive import Reactive
from textual.theme import Theme
from textual.timer import Timer
from textual.worker import WorkerFailed

from hooks_core.support.text import plain
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.signals import on_ending_signals, skippable
from matcha_tui.commands.base import View
from matcha_tui.ui.cards.guard import Typing
from matcha_tui.ui.chat.pane import ChatPane
from matcha_tui.ui.prompt.box import PromptBox
from matcha_tui.ui.prompt.driver import PasteDriver
from matcha_tui.ui.screens.chat import ChatScreen
from matcha_tui.ui.widgets.theme import MATCHA_THEME, own_variables, saved_theme

if TYPE_CHECKING:
    from matcha_tui.ui.screens.link import SessionLink

_QUIT_SECONDS = 2
# What was typed during the launch is drawn before imports start to compete with it.
_HEAD_START_SECONDS = 0.04
_LOADED_AHEAD = ("matcha_tui.ui.chat.answer_row", "textual.highlight", "matcha_tui.ui.extensions.screen")
# Python's default of 5 ms would be paid at every step of drawing a key while a thread imports a library.
_THREAD_SWITCH_SECONDS = 0.0005
# The collector's rare long pauses suit the launch, but would be felt between keys.
_SHORT_COLLECTIONS = (3_000, 3, 400)


class MatchaApp(App[None], inherit_bindings=False):
    TITLE = "Matcha"
    ENABLE_COMMAND_PALETTE = False
    PAUSE_GC_ON_SCROLL = True
    CSS = """
    ToastRack { dock: top; align: right top; margin: 1 0; }
    /* Textual crashes when it wraps text into no columns. */
    TextArea, Input, OptionList { min-width: 12; }
    TextArea:ansi > .text-area--placeholder { text-style: dim; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "cancel", "Stop, clear or quit", show=False, priority=True)
    ]
    # Setting a theme parses all the styles again, so the usual one is there from the start.
    theme = Reactive(MATCHA_THEME.name, init=False)

    def __init__(self, options: Options) -> None:
        super().__init__(driver_class=PasteDriver)
        self.options = options
        self.link: SessionLink | None = None
        self.crash: BaseException | None = None
        self._typing = Typing()
        self._waiting: list[Callable[[SessionLink], object]] = []
        self._quit_timer: Timer | None = None
        if (saved := saved_theme(options.places)) in self.available_themes:
            self.theme = saved

    @property
    def available_themes(self) -> dict[str, Theme]:
        return {MATCHA_THEME.name: MATCHA_THEME} | super().available_themes

    def get_css_variables(self) -> dict[str, str]:
        variables = super().get_css_variables()
        self.theme_variables = variables | own_variables(self.current_theme, variables)
        return self.theme_variables

    def get_default_screen(self) -> ChatScreen:
        self.chat = ChatScreen(self.options.places, self._typing)
        return self.chat

    def on_ready(self) -> None:
        self._connect()

    @work
    async def _connect(self) -> None:
        await asyncio.sleep(_HEAD_START_SECONDS)
        await asyncio.to_thread(import_module, "matcha_tui.ui.screens.link")
        from matcha_tui.ui.screens.link import SessionLink

        link = SessionLink(self.chat, self.options, self.fail)
        self.run_worker(link.follow())
        await link.start()
        self.link = link
        while self._waiting:
            self._waiting.pop(0)(link)
        for module in _LOADED_AHEAD:
            await asyncio.to_thread(import_module, module)
        gc.set_threshold(*_SHORT_COLLECTIONS)

    def _when_connected(self, act: Callable[["SessionLink"], object]) -> None:
        """Keys work before the session is imported: what they ask for waits, in order."""
        if self.link:
            act(self.link)
        else:
            self._waiting.append(act)

    async def close(self) -> str:
        """End the session, once the screen has gone. Returns what the user should still be told."""
        return await self.link.close() if self.link else ""

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self._typing.note()
            if self.chat.quit_key and getattr(event, "key", "") not in ("ctrl+c", "ctrl+d"):
                self._arm_quit("")
            if self.link:
                self.link.session.note_activity()
        await super().on_event(event)

    def on_prompt_box_submitted(self, message: PromptBox.Submitted) -> None:
        self._when_connected(lambda link: link.submit(message.text))

    def on_prompt_box_enter_on_empty(self) -> None:
        self._when_connected(lambda link: link.choose_first_model())

    def on_chat_screen_stop_wanted(self) -> None:
        self._when_connected(lambda link: link.stop())

    def on_chat_pane_example_wanted(self, message: ChatPane.ExampleWanted) -> None:
        self._when_connected(lambda link: link.views.save_example(message.call))

    def on_chat_pane_why_wanted(self, message: ChatPane.WhyWanted) -> None:
        self._when_connected(lambda link: link.views.explain(message.call))

    def action_show(self, view: View) -> None:
        self._when_connected(lambda link: link.open(view))

    def action_cycle_mode(self) -> None:
        self._when_connected(lambda link: link.session.cycle_mode())

    def action_cancel(self) -> None:
        """Ctrl+C copies a selection. Otherwise it stops the turn or empties the prompt, and twice quits."""
        if selected := self.screen.get_selected_text() or getattr(self.focused, "selected_text", ""):
            self.copy_to_clipboard(selected)
            self.screen.clear_selection()
            self.notify("Copied the selection.")
        elif self.link and self.link.session.busy:
            self.link.stop()
        elif self.chat.is_active:
            self.chat.prompt.put_away()
        self.action_quit_if_repeated("^c")

    def action_quit_if_repeated(self, key: str) -> None:
        if self.chat.quit_key == key:
            self.exit()
            return
        if self._quit_timer:
            self._quit_timer.stop()
        self._quit_timer = self.set_timer(_QUIT_SECONDS, lambda: self._arm_quit(""))
        self._arm_quit(key)
        if not self.chat.is_active:
            self.notify(f"Press {key} again to quit.", timeout=_QUIT_SECONDS)

    def _arm_quit(self, key: str) -> None:
        self.chat.quit_key = key
        self.chat.keys.update()

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """A toast is always plain text, whoever asks for it."""
        super().notify(plain(message), title=plain(title), severity=severity, timeout=timeout, markup=False)

    def fail(self, error: BaseException) -> None:
        self.crash = self.crash or error
        self.exit(return_code=1)

    def _handle_exception(self, error: Exception) -> None:
        # Textual has no public way to replace its traceback, which prints local variables, keys among them.
        self.fail(error.error if isinstance(error, WorkerFailed) else error)


def run(options: Options) -> int:
    """Run until the user quits. An unexpected error is raised again, once the terminal is restored."""
    gc.freeze()
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    return asyncio.run(_serve(options))


async def _serve(options: Options) -> int:
    app = MatchaApp(options)

    def skip_session_end() -> None:
        if app.link:
            app.link.session.skip_session_end()

    with on_ending_signals(lambda number: app.exit(return_code=128 + number)):
        try:
            await app.run_async()
        finally:
            with skippable(skip_session_end):
                farewell = await app.close()
            if farewell:
                with suppress(OSError):  # the terminal may have been closed
                    print(farewell, file=sys.stderr)
    if app.crash:
        raise app.crash
    return app.return_code or 0
