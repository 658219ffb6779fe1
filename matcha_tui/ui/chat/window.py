"""A scrolling view that has rows only for the entries near what is shown."""

import asyncio
from typing import Any

from textual import work
from textual.containers import VerticalScroll
from textual.widget import Widget

from matcha_tui.ui.chat.entries import (
    ChatEntry,
    FoldedEntry,
    Greeting,
    HookUse,
    Note,
    ReplyEntry,
    ToolUse,
    UserEntry,
)
from matcha_tui.ui.chat.log import ChatLog
from matcha_tui.ui.chat.rows import ChatRow, FoldedRow, GreetingRow, NoteRow, UserRow, ViewState

_FRAME_SECONDS = 1 / 30
_ROWS: dict[type[ChatEntry], type[ChatRow[Any]]] = {
    Greeting: GreetingRow,
    UserEntry: UserRow,
    FoldedEntry: FoldedRow,
    Note: NoteRow,
}


class ChatWindow(VerticalScroll):
    """Its length is counted in screenfuls of the shortest rows, so that it always overflows the view."""

    # Without something as tall as the view, anchoring would push a short chat down to the bottom.
    DEFAULT_CSS = """
    ChatWindow {
        layers: prop default;
        & > #prop { layer: prop; height: 100%; visibility: hidden; }
    }
    """

    def __init__(self, view: ViewState) -> None:
        super().__init__(Widget(id="prop"))
        self.chat = ChatLog()
        self.view = view
        self.rows: dict[ChatEntry, ChatRow[Any]] = {}
        self.following = True
        """It stays at the end of the chat as that grows."""
        self._start = 0
        self._stale = asyncio.Event()
        self._drawing = asyncio.Lock()

    def on_mount(self) -> None:
        self._keep_drawn()

    def on_resize(self) -> None:
        self.draw_soon()

    def draw_soon(self) -> None:
        self._stale.set()

    @work
    async def _keep_drawn(self) -> None:
        while await self._stale.wait():
            await self.draw()
            await asyncio.sleep(_FRAME_SECONDS)

    async def draw(self, *, including: ChatEntry | None = None) -> None:
        """Make the rows match the entries."""
        async with self._drawing:
            self._stale.clear()
            self._slide(including)
            changed, self.chat.changed = self.chat.changed, set()
            wanted = self.chat.entries[self._start : self._end]
            if wanted != list(self.rows):
                await self._replace_rows(wanted)
            for entry in changed & self.rows.keys():
                self.rows[entry].redraw()
            if self.following:
                self.anchor()

    def follow(self) -> None:
        self.following = True
        self.draw_soon()

    def stop_following(self) -> None:
        self.following = False
        self.release_anchor()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value < self.max_scroll_y:
            self.following &= new_value > old_value
        elif self._end >= len(self.chat.entries):
            self.following = True
        self.draw_soon()

    @property
    def _screenful(self) -> int:
        return self.app.size.height

    @property
    def _end(self) -> int:
        return self._start + 4 * self._screenful

    def _slide(self, including: ChatEntry | None) -> None:
        entries, screenful = self.chat.entries, self._screenful
        last_start = max(len(entries) - screenful, 0)
        if including is not None and including not in self.rows:
            self._start = entries.index(including) - screenful
        elif self.following:
            self._start = last_start
        elif self.scroll_y < screenful:
            self._start -= screenful
        elif self.max_scroll_y - self.scroll_y < screenful and self._end < len(entries):
            self._start += screenful
        self._start = min(max(self._start, 0), last_start)

    async def _replace_rows(self, wanted: list[ChatEntry]) -> None:
        old, self.rows = (
            self.rows,
            {entry: self.rows[entry] if entry in self.rows else self._row(entry) for entry in wanted},
        )
        staying = [row for entry, row in old.items() if entry in self.rows]
        landmark = next((row for row in staying if row.virtual_region.bottom > self.scroll_y), None)
        offset = landmark.virtual_region.y - self.scroll_y if landmark else 0
        with self.app.batch_update():
            await self.remove_children([row for entry, row in old.items() if entry not in self.rows])
            await self.mount_all(row for entry, row in self.rows.items() if entry not in old)
            order: dict[Widget, int] = {row: index for index, row in enumerate(self.rows.values())}
            self.sort_children(key=lambda child: order.get(child, -1))
            if landmark and not self.following:
                self._hold(landmark, offset)

    def _hold(self, landmark: Widget, offset: float) -> None:
        """Keep what is being read where it is, whatever came or went above it."""
        placements = self.arrange(self.scrollable_content_region.size).placements
        y = next(placed.region.y for placed in placements if placed.widget is landmark) - offset
        self.release_anchor()
        self.set_scroll(None, y)
        self.set_reactive(Widget.scroll_target_y, y)

    def _row(self, entry: ChatEntry) -> ChatRow[Any]:
        """The first screen needs none of the rows that are imported here."""
        if isinstance(entry, ReplyEntry):
            from matcha_tui.ui.chat.answer_row import AnswerRow

            return AnswerRow(entry, self.view)
        if isinstance(entry, ToolUse):
            from matcha_tui.ui.chat.tool_row import ToolRow

            return ToolRow(entry, self.view)
        if isinstance(entry, HookUse):
            from matcha_tui.ui.chat.hook_row import HookRow

            return HookRow(entry, self.view)
        return _ROWS[type(entry)](entry, self.view)
