"""The main screen: its layout, its keys, and where focus goes."""

import time
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from hooks_core.support.places import Places
from matcha_tui.ui.cards.guard import Typing
from matcha_tui.ui.cards.slot import CardSlot
from matcha_tui.ui.chat.entries import Greeting, can_fold
from matcha_tui.ui.chat.pane import ChatPane
from matcha_tui.ui.chat.rows import ViewState
from matcha_tui.ui.prompt.box import PLACEHOLDER, PromptBox
from matcha_tui.ui.prompt.menu import CompletionMenu
from matcha_tui.ui.screens.status import ActivityLine, KeyLine, StatusLine, TrustOffer
from matcha_tui.ui.screens.tasks import TaskPanel

if TYPE_CHECKING:
    from matcha_tui.ui.cards.card import Card

Hints = list[tuple[str, str]]

_DOUBLE_PRESS_SECONDS = 0.8
_REASON_WANTED = "Why not, or what to do instead…"
_WORDS_WANTED = {"question": "Your answer…", "plan": "What to change in the plan…"}


class ChatScreen(Screen[None]):
    """It needs no session, so it can be on the terminal before one is imported."""

    DEFAULT_CSS = "ChatScreen { overflow: hidden; }"
    AUTO_FOCUS = "PromptBox"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "escape", "Stop generating"),
        Binding("tab", "browse", "Rows"),
        # With priority, focus has moved before the keys behind this one are handed out.
        Binding("tab", "browse_at_once", "Rows", priority=True),
        Binding("shift+tab", "app.cycle_mode", "Mode"),
        Binding("ctrl+o", "toggle_all", "Expand all"),
        Binding("ctrl+t", "app.show('trust')", "Review trust"),
        Binding("f1", "app.show('help')", "Help"),
        Binding("f2", "app.show('hooks')", "Hooks"),
        Binding("ctrl+y", "app.show('copy')", "Copy the last reply", priority=True),
        Binding("ctrl+d", "end_of_input", "Quit", priority=True),
        Binding("pageup", "page(-1)", "Page up", priority=True),
        Binding("pagedown", "page(1)", "Page down", priority=True),
    ]

    class StopWanted(Message):
        pass

    def __init__(self, places: Places, typing: Typing) -> None:
        super().__init__()
        self.pane = ChatPane(ViewState(places))
        self.pane.chat.add(Greeting())
        self.tasks = TaskPanel()
        self.activity = ActivityLine()
        self.trust_offer = TrustOffer()
        self.menu = CompletionMenu(places.launch)
        self.prompt = PromptBox(places, self.menu)
        self.cards = CardSlot(typing, self.pane, self.prompt)
        self.status_line = StatusLine(_folder_name(places))
        self.keys = KeyLine(self._hints)
        self._escaped_at = 0.0
        self.quit_key = ""
        """The key that quits if it is pressed again now."""

    def compose(self) -> ComposeResult:
        yield from (self.pane, self.tasks, self.activity, self.cards, self.trust_offer, self.menu)
        yield from (self.prompt, self.status_line, self.keys)

    def on_mount(self) -> None:
        self.pane.follow()
        self.screen_layout_refresh_signal.subscribe(self, lambda _: self.keys.update())

    def on_card_slot_changed(self) -> None:
        self.tasks.display = self.cards.card is None
        self.activity.show_paused(self.cards.card is not None)
        self._name_prompt()

    def on_text_area_changed(self) -> None:
        if self.cards.card:
            self.cards.focus_after_pause()

    def on_card_words_wanted(self) -> None:
        self._to_prompt()

    def _name_prompt(self) -> None:
        card = self.cards.awaiting_words
        self.prompt.placeholder = (
            _WORDS_WANTED.get(card.question.kind, _REASON_WANTED) if card else PLACEHOLDER
        )

    def on_descendant_focus(self) -> None:
        if not self.cards.focused_card:
            self.cards.focus_after_pause()
        self._name_prompt()
        self.keys.update()

    def on_screen_resume(self) -> None:
        if self.cards.card:
            self.cards.card.restart_guard()

    def on_key(self, event: events.Key) -> None:
        is_bound = (
            self.focused is self.pane or self.cards.focused_card
        ) and event.key in self.active_bindings
        if event.is_printable and event.character and not is_bound:
            self._to_prompt().insert(event.character)

    def on_card_answered(self) -> None:
        self.pane.leave()

    def on_card_typed_over(self, message: "Card.TypedOver") -> None:
        self._to_prompt().post_message(events.Key(message.key, message.character))

    def on_paste(self, event: events.Paste) -> None:
        self._to_prompt().paste(event.text)

    def on_prompt_box_submitted(self, message: PromptBox.Submitted) -> None:
        if self.cards.awaiting_words:
            message.stop()
            self.cards.refuse(message.text)
        self.pane.leave()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "end_of_input":
            return not self.prompt.text
        if action == "browse_at_once":
            return self.focused is self.prompt and not (self.prompt.message_queue_size or self.menu.chosen)
        return not (action == "page" and (card := self.cards.focused_card) and card.overflows)

    async def action_end_of_input(self) -> None:
        await self.app.run_action("quit_if_repeated('^d')")

    async def action_escape(self) -> None:
        if self.focused is self.pane:
            self._to_prompt()
        elif card := self.cards.awaiting_words:
            card.restart_guard()
            self.set_focus(card)
        else:
            self.pane.follow()
            self.post_message(self.StopWanted())
            # An Esc that stops a turn is no half of Esc Esc.
            is_idle = not (self.activity.activity or self.prompt.text or self.cards.card)
            now = time.monotonic()
            is_second = is_idle and now - self._escaped_at < _DOUBLE_PRESS_SECONDS
            self._escaped_at = now if is_idle and not is_second else 0
            if is_second:
                await self.app.run_action("show('rewind')")

    def action_browse(self) -> None:
        if self.focused is self.pane:
            self._to_prompt()
        elif card := self.cards.card:
            self.set_focus(card)
        elif any(map(can_fold, self.pane.chat.entries)):
            self.set_focus(self.pane)

    action_browse_at_once = action_browse

    def action_toggle_all(self) -> None:
        self.pane.toggle_all()

    def action_page(self, pages: int) -> None:
        self.pane.scroll_relative(y=pages * max(self.pane.size.height - 2, 1), animate=False, immediate=True)

    def _to_prompt(self) -> PromptBox:
        if self.focused is self.pane:
            self.pane.leave()
        self.set_focus(self.prompt)
        return self.prompt

    def _hints(self) -> Hints:
        if self.quit_key:
            return [(self.quit_key, "again to quit")]
        if self.focused is self.pane:
            return [
                ("↑↓", "move"),
                ("enter", "expand"),
                ("w", "why"),
                ("e", "example"),
                ("esc", "back"),
                ("^o", "expand all"),
            ]
        if card := self.cards.focused_card:
            stop = [("^c", "Stop generating")] if self.activity.activity else []
            leave = ("esc", "skip" if card.question.kind == "question" else "refuse")
            tick = [("space", "tick")] if card.question.multiple else []
            return [("←→", "choose"), *tick, ("enter", "confirm"), leave, *stop]
        if card := self.cards.awaiting_words:
            does = "answer" if card.question.kind == "question" else "refuse, and say this"
            return [("enter", does), ("esc", "back to the card")]
        if self.menu.chosen:
            return [("↑↓", "choose"), ("tab", "complete"), ("enter", "accept"), ("esc", "close")]
        return self._prompt_hints()

    def _prompt_hints(self) -> Hints:
        status = self.status_line.status
        hints = [
            ("esc", "Stop generating", bool(self.activity.activity)),
            ("tab", "to the card", self.cards.card is not None),
            ("pgdn", "later messages", not self.pane.following),
            ("^t", "review trust", bool(status and status.to_review)),
            ("f1", "help", True),
            ("f2", "hooks", True),
            ("shift+tab", "mode", True),
            ("tab", "rows", self.cards.card is None),
            ("^o", "expand", True),
            ("^j", "new line", True),
            ("^c", "quit", True),
        ]
        return [(key, action) for key, action, applies in hints if applies]


def _folder_name(places: Places) -> str:
    folder = places.launch
    return str("~" / folder.relative_to(places.home) if folder.is_relative_to(places.home) else folder)
