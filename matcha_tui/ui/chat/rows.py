"""The chat's plainer rows, and what all folding rows share."""

from itertools import islice
from typing import Generic, TypeVar

from textual.content import Content

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import count, one_line, plain
from matcha_tui.ui.chat.entries import ChatEntry, FoldedEntry, Greeting, Note, UserEntry
from matcha_tui.ui.widgets.lines import Lines
from matcha_tui.ui.widgets.typeset import MUTED, NEWLINE, Typeset, hanging

E = TypeVar("E", bound=ChatEntry)

RUNNING = ("◌", "$text-primary")
_INDENT = 4
PREVIEW_LINES = 4
_NOTE_MARKS = {
    "plain": ("", ""),
    "info": ("· ", MUTED),
    "stopped": ("■ ", MUTED),
    "warning": ("! ", "$text-warning"),
    "error": ("✗ ", "$text-error"),
}


@lazy_dataclass()
class ViewState:
    """What every row of one pane shares."""

    places: Places
    all_expanded: bool = False

    def is_expanded(self, entry: ChatEntry) -> bool:
        return self.all_expanded if entry.expanded is None else entry.expanded


def wrapped(text: str, width: int, style: str = "") -> Content:
    return hanging(Content(), Content.styled(plain(text).strip("\n").rstrip(), style), width)


def first_lines(body: Content, limit: int) -> Content:
    lines = Lines(body)
    if len(lines) <= limit + 1:
        return body
    return NEWLINE.join(
        [*islice(lines, limit), Content.styled(f"… {count(len(lines) - limit, 'more line')}", MUTED)]
    )


class ChatRow(Typeset, Generic[E]):
    def __init__(self, entry: E, view: ViewState) -> None:
        super().__init__(classes="-nested" if entry.nested else "")
        self.entry = entry
        self.view = view


class FoldingRow(ChatRow[E]):
    """A heading, over a preview or, expanded, everything."""

    def heading(self, width: int) -> Content:
        raise NotImplementedError

    def preview(self, width: int) -> Content:
        raise NotImplementedError

    def details(self, width: int) -> Content:
        raise NotImplementedError

    def typeset(self, width: int) -> Content:
        expanded = self.view.is_expanded(self.entry)
        heading = Content.styled("▾ " if expanded else "▸ ", MUTED) + self.heading(width - 2)
        body = (self.details if expanded else self.preview)(width - _INDENT)
        return NEWLINE.join([heading, Lines(body).indented(_INDENT)]) if body else heading


def headline(mark: tuple[str, str], subject: Content, ending: Content, width: int) -> Content:
    """One line, in which the subject gives way to the ending."""
    ending = Content.styled(" · ", MUTED) + ending if ending else ending
    room = max(width - 2 - ending.cell_length, width // 3)
    return Content.assemble(mark, " ", subject.truncate(room, ellipsis=True), ending)


class GreetingRow(ChatRow[Greeting]):
    def typeset(self, width: int) -> Content:
        title = Content.assemble(
            ("Matcha", "bold $text-primary"), (" · a coding agent built around hooks", MUTED)
        )
        advice = "Ask for a change, or for a hook: “block force pushes”."
        return hanging(Content("  "), NEWLINE.join([title, Content.styled(advice, MUTED)]), width)


class UserRow(ChatRow[UserEntry]):
    def typeset(self, width: int) -> Content:
        text = plain(self.entry.text).strip("\n")
        is_whole = not self.entry.is_long or self.view.is_expanded(self.entry)
        body = Content(text) if is_whole else _both_ends(text, width)
        return hanging(Content.styled("› ", "bold $text-primary"), body, width)


def _both_ends(text: str, width: int) -> Content:
    """The question is as often after a paste as before it."""
    room = PREVIEW_LINES * width
    start = "\n".join(text[:room].split("\n")[:PREVIEW_LINES])
    end = "\n".join(text[len(start) :][-room:].split("\n")[-PREVIEW_LINES:])
    middle = text[len(start) : len(text) - len(end)].strip("\n")
    if not middle:
        return Content(text)
    lines = middle.count("\n") + 1
    hidden = count(lines, "more line") if lines > 1 else count(len(middle), "more character")
    return NEWLINE.join([Content(start), Content.styled(f"… {hidden}, sent in full", MUTED), Content(end)])


class NoteRow(ChatRow[Note]):
    def __init__(self, entry: Note, view: ViewState) -> None:
        super().__init__(entry, view)
        self.set_class(self.entry.level == "plain", "-result")

    def typeset(self, width: int) -> Content:
        mark, style = _NOTE_MARKS[self.entry.level]
        lines = plain(self.entry.text).strip("\n").split("\n")
        text = NEWLINE.join(_wrapped_in_its_column(line, width - len(mark)) for line in lines)
        return hanging(Content.styled(mark, style), text.stylize(style) if style else text, width)


def _wrapped_in_its_column(line: str, width: int) -> Content:
    """A line of a table goes on beneath its last cell, if that starts soon enough."""
    start = line.rstrip().rfind("  ") + 2
    if not 1 < start <= width * 2 // 3:
        return Content(line)
    return hanging(Content(line[:start]), Content(line[start:]), width)


class FoldedRow(FoldingRow[FoldedEntry]):
    def heading(self, width: int) -> Content:
        title = Content.styled(self.entry.title, f"italic {MUTED}")
        is_hidden = not (self.entry.streaming or self.view.is_expanded(self.entry))
        start = Content.styled(plain(one_line(self.entry.text, width)) if is_hidden else "", MUTED)
        mark = RUNNING if self.entry.streaming else ("◇", MUTED)
        return Content.assemble(mark, " ", title, "  ", start)

    def preview(self, width: int) -> Content:
        if not self.entry.streaming:
            return Content()
        latest = wrapped(self.entry.text[-width * PREVIEW_LINES :], width, MUTED)
        return NEWLINE.join(latest.split()[-2:])

    def details(self, width: int) -> Content:
        from matcha_tui.ui.widgets.markdown import rendered

        if self.entry.is_markdown and not self.entry.streaming:
            return rendered(plain(self.entry.text), width)
        return wrapped(self.entry.text, width, MUTED)
