"""The chat pane: it follows the facts, and the keyboard can walk and open its rows."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import Fact, HookStarted
from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.agent.facts import ChatOpened
from matcha_tui.ui.chat.entries import ChatEntry, ToolUse, can_fold
from matcha_tui.ui.chat.rows import ChatRow
from matcha_tui.ui.chat.window import ChatWindow

SLOW_HOOK_SECONDS = 0.3


class ChatPane(ChatWindow):
    DEFAULT_CSS = """
    ChatPane {
        height: 1fr;
        padding: 0 0 0 1;
        scrollbar-size-vertical: 1;
        scrollbar-gutter: stable;
        & > ChatRow { margin: 0 0 0 2; }
        & > GreetingRow { margin: 1 0; }
        & > UserRow { margin: 1 0; background: $surface; }
        & > .-typed { margin: 1 0 0 2; }
        & > AnswerRow, & > .-result { margin: 1 0 1 2; }
        & > .-nested { margin-left: 4; padding-left: 1; border-left: solid $border-blurred; }
        &:focus > .-current {
            margin-left: 0;
            padding-left: 1;
            border-left: outer $primary;
            background: $row-tint;
            &.-nested { margin-left: 4; }
            &.-typed { margin: 1 0 0 0; }
        }
        &:focus > UserRow.-current { margin: 1 0; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)", "Previous row"),
        Binding("down", "step(1)", "Next row"),
        Binding("enter,space", "fold", "Expand or fold"),
        Binding("w", "why", "Why"),
        Binding("e", "example", "Save as an example"),
        Binding("home", "first", "First row"),
        Binding("end", "last", "Last row"),
    ]
    FOCUS_ON_CLICK = False

    @lazy_dataclass()
    class ExampleWanted(Message):
        call: ToolCall

    @lazy_dataclass()
    class WhyWanted(Message):
        call: ToolCall

    current: ChatEntry | None = None
    _revealed_height = 0

    def on_mount(self) -> None:
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._reveal_if_resized())

    def apply(self, fact: Fact) -> None:
        self.chat.apply(fact)
        if isinstance(fact, HookStarted):
            asyncio.get_running_loop().call_later(SLOW_HOOK_SECONDS, self._show_running, fact.run.id)
        elif isinstance(fact, ChatOpened):
            self.current = None
            self.follow()
        self.draw_soon()

    def _show_running(self, run_id: str) -> None:
        self.chat.show_running(run_id)
        self.draw_soon()

    def toggle_all(self) -> None:
        self.view.all_expanded = not self.view.all_expanded
        for entry in self.chat.entries:
            entry.expanded = None
        self.chat.changed.update(filter(can_fold, self.rows))
        self.draw_soon()

    async def on_click(self, event: events.Click) -> None:
        row = event.widget
        if isinstance(row, ChatRow) and can_fold(row.entry) and not self.screen.get_selected_text():
            await self._toggle(row.entry)

    async def on_focus(self) -> None:
        """Start from the last row that is in sight."""
        bottom = self.scroll_y + self.size.height
        in_sight = [entry for entry, row in self.rows.items() if row.virtual_region.y < bottom]
        if self.current is None:
            await self._go_to(next(filter(can_fold, reversed(in_sight or self.chat.entries)), None))

    def leave(self) -> None:
        self._mark(None)
        self.follow()

    async def action_step(self, step: int) -> None:
        entries = self.chat.entries
        here = entries.index(self.current) if self.current in entries else len(entries)
        further = entries[here + 1 :] if step > 0 else reversed(entries[:here])
        if entry := next(filter(can_fold, further), None):
            await self._go_to(entry)
        else:
            self.scroll_relative(y=step * 3, animate=False)

    async def action_first(self) -> None:
        if self.chat.entries:
            await self._go_to(self.chat.entries[0])

    def action_last(self) -> None:
        self._mark(next(filter(can_fold, reversed(self.chat.entries)), None))
        self.follow()

    async def action_fold(self) -> None:
        if self.current:
            await self._toggle(self.current)
            await self._go_to(self.current)

    def action_example(self) -> None:
        self._ask_about_call(self.ExampleWanted)

    def action_why(self) -> None:
        self._ask_about_call(self.WhyWanted)

    def _ask_about_call(self, message: Callable[[ToolCall], Message]) -> None:
        if call := self.current_call:
            self.post_message(message(call))
        else:
            self.notify("Choose a tool call, or a hook that ran for one.")

    @property
    def current_call(self) -> ToolCall | None:
        if isinstance(self.current, ToolUse):
            return self.current.call
        return self.chat.call(self.current.calls[-1]) if self.current and self.current.calls else None

    async def _toggle(self, entry: ChatEntry) -> None:
        entry.expanded = not self.view.is_expanded(entry)
        self.chat.changed.add(entry)
        await self.draw()

    async def _go_to(self, entry: ChatEntry | None) -> None:
        if entry is None or entry not in self.chat.entries:
            return
        self.stop_following()
        await self.draw(including=entry)
        self._mark(entry)
        self.call_after_refresh(self._reveal)

    def _reveal_if_resized(self) -> None:
        if self.current in self.rows and self.rows[self.current].outer_size.height != self._revealed_height:
            self._reveal()

    def _reveal(self) -> None:
        if self.current in self.rows and not self.following:
            region = self.rows[self.current].virtual_region
            self._revealed_height = region.height
            is_tall = region.height > self.size.height
            self.scroll_to_region(region, animate=False, top=is_tall, immediate=True)

    def _mark(self, entry: ChatEntry | None) -> None:
        self.current = entry
        for other, row in self.rows.items():
            row.set_class(other is entry, "-current")

    async def draw(self, *, including: ChatEntry | None = None) -> None:
        await super().draw(including=including)
        self._mark(self.current)
