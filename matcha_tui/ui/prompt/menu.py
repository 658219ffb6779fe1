"""The list of completions above the prompt."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from textual import work
from textual.content import Content

from matcha_tui.commands.base import SlashCommand
from matcha_tui.ui.prompt.completion import Completion, FileIndex, complete_command
from matcha_tui.ui.widgets.typeset import MUTED, NEWLINE, Typeset


class CompletionMenu(Typeset):
    """It never takes focus: the prompt steers it."""

    DEFAULT_CSS = "CompletionMenu { margin: 0 1; background: $surface; }"
    ALLOW_SELECT = False

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.commands: Sequence[SlashCommand] = ()
        self.word = ""
        """What the completions are of."""
        self._wanted = ""
        self._files = FileIndex(folder)
        self._completions: list[Completion] = []
        self._index = 0

    @property
    def chosen(self) -> Completion | None:
        return self._completions[self._index] if self._completions else None

    def offer(self, word: str) -> None:
        if word == self._wanted:
            return
        self._wanted = word
        if word.startswith("@"):
            self._offer_files(word)
        else:
            self._show(word, complete_command(word, self.commands) if word else [])

    def set_commands(self, commands: Sequence[SlashCommand]) -> None:
        self.commands = commands
        word, self._wanted = self._wanted, ""
        self.offer(word)

    def close(self) -> None:
        """Stay closed until the word changes."""
        self.workers.cancel_node(self)
        self._show(self._wanted, [])

    def move(self, step: int) -> None:
        self._index = (self._index + step) % len(self._completions)
        self.redraw()

    @work(exclusive=True)
    async def _offer_files(self, word: str) -> None:
        completions = await asyncio.to_thread(self._files.complete, word)
        if word == self._wanted:
            self._show(word, completions)

    def _show(self, word: str, completions: list[Completion]) -> None:
        self.word, self._completions, self._index = word, completions, 0
        self.redraw()

    def typeset(self, width: int) -> Content:
        total = len(self._completions)
        height = min(max(self.app.size.height // 3, 3), 10)
        first = max(min(self._index - height // 2, total - height), 0)
        column = max((len(f"{each.text} {each.arguments}") for each in self._completions), default=0)
        # One long name must not push every summary out of sight.
        column = min(column, max(width // 2 - 4, 24))
        lines = [self._line(index, column, width) for index in range(first, min(first + height, total))]
        if total > height:
            lines.append(Content.styled(f"  {self._index + 1} of {total}", MUTED))
        return NEWLINE.join(lines)

    def _line(self, index: int, column: int, width: int) -> Content:
        completion, is_chosen = self._completions[index], index == self._index
        # The end of a long path is what tells it from its neighbours.
        text = completion.text if len(completion.text) <= width - 2 else f"@…{completion.text[4 - width :]}"
        line = Content.assemble(
            "› " if is_chosen else "  ",
            (text, "bold $text-primary" if is_chosen else ""),
            (f" {completion.arguments:<{max(column - len(text), 0)}} {completion.note}".rstrip(), MUTED),
        ).truncate(width, ellipsis=True, pad=True)
        return line.stylize_before("on $chosen-menu-tint") if is_chosen else line
