"""Markdown as lines of text, redone only from the block that is still growing.

Textual's own Markdown makes several widgets for each list item and table cell, and remakes them as a reply
streams; with this a reply is one widget, and the work can be done on a thread.
"""

import io
from copy import copy
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from rich import box, markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.rule import Rule
from rich.segment import Segment
from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.table import Table
from rich.theme import Theme
from textual.content import Content, Span

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import visible
from matcha_tui.ui.widgets.code import CODE_STYLES, LONGEST_HIGHLIGHTED
from matcha_tui.ui.widgets.literal_marks import keep_literal_marks
from matcha_tui.ui.widgets.typeset import MUTED, NEWLINE, hanging


def _spell_out_controls(state: StateCore) -> None:
    """Parsing can make them out of harmless text, such as `&#x202e;` or the `%1b` in a link."""
    for block in state.tokens:
        for token in block.children or ():
            token.content = visible(token.content)


# Rich would drop HTML, link definitions and images' addresses, so they are left as text.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_PARSER.disable(["reference", "image"])
_PARSER.core.ruler.push("literal_marks", keep_literal_marks)
_PARSER.core.ruler.push("controls", _spell_out_controls)

_STYLES = {
    **dict.fromkeys(("h1", "h2"), "bold $text-primary"),
    **dict.fromkeys(("h3", "h4", "h5", "h6", "table.header"), "bold"),
    **dict.fromkeys(("item.bullet", "item.number"), "$text-primary"),
    **dict.fromkeys(("block_quote", "hr", "table.border", "link_url"), MUTED),
    "code": "$text-accent",
    "link": "$text-secondary",
}
_CODE_STYLES = CODE_STYLES | {("Generic", "Inserted"): "$text-success", ("Generic", "Deleted"): "$text-error"}
# Rich knows nothing of the app's theme, so a numbered colour stands in for each style until it is done.
_STAND_INS = {
    style: Style(color=f"color({number})")
    for number, style in enumerate({*_STYLES.values(), *_CODE_STYLES.values()}, 16)
}
_STOOD_FOR = {stand_in.color: style for style, stand_in in _STAND_INS.items()}
_CODE_THEME = ANSISyntaxTheme({token: _STAND_INS[style] for token, style in _CODE_STYLES.items()})
_THEME = Theme({f"markdown.{name}": _STAND_INS[style] for name, style in _STYLES.items()})
_CONSOLE = Console(file=io.StringIO(), theme=_THEME, markup=False, emoji=False, legacy_windows=False)


@lazy_dataclass(frozen=True)
class Rendering:
    width: int
    text: str = ""
    lines: tuple[Content, ...] = ()
    settled_text: str = ""
    """The start of the text, in whole blocks that no later text can change."""
    settled_lines: int = 0

    def of(self, text: str) -> "Rendering":
        """The rendering of `text`, reusing what it shares with this one."""
        if not text.startswith(self.settled_text):
            return Rendering(self.width).of(text)
        lines = list(self.lines[: self.settled_lines])
        settled_text, settled_lines = self.settled_text, self.settled_lines
        done = self.settled_text
        for block in _blocks(text[len(done) :]):
            # Until its first line is whole, a block may yet turn out to continue the one before.
            if "\n" in block:
                settled_text, settled_lines = done, len(lines)
            drawn = _draw(block, self.width)
            lines += [Content(), *drawn] if lines and drawn else drawn
            done += block
        return Rendering(self.width, text, tuple(lines), settled_text, settled_lines)


def rendered(text: str, width: int) -> Content:
    """Text that is too long to lay out without a pause stays as it is written."""
    if len(text) > LONGEST_HIGHLIGHTED:
        return hanging(Content(), Content(text), width)
    return NEWLINE.join(Rendering(width).of(text).lines)


def _blocks(text: str) -> list[str]:
    """`text`, cut at the start of each top-level block."""
    lines = [f"{line}\n" for line in text.split("\n")]
    lines[-1] = lines[-1][:-1]
    starts = [token.map[0] for token in _PARSER.parse(text) if token.level == 0 and token.map][1:]
    return ["".join(lines[start:end]) for start, end in zip([0, *starts], [*starts, None], strict=True)]


def _draw(block: str, width: int) -> list[Content]:
    document = copy(_EMPTY_BLOCK)
    document.parsed = _PARSER.parse(block)
    drawn = _CONSOLE.render_lines(document, _CONSOLE.options.update(width=width), pad=False)
    lines = [_themed(line) for line in drawn]
    filled = [index for index, line in enumerate(lines) if line.plain.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _themed(line: list[Segment]) -> Content:
    text, spans = "", []
    for piece, style, _ in line:
        if style:
            words = [name for name in ("bold", "italic", "strike") if getattr(style, name)]
            words += [_STOOD_FOR.get(style.color, ""), "on $surface" if style.bgcolor else ""]
            if named := " ".join(filter(None, words)):
                spans.append(Span(len(text), len(text) + len(piece), named))
        text += piece
    return Content(text, spans)


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        text = str(self.text).rstrip()
        code = Syntax(text, self.lexer_name, theme=_CODE_THEME, word_wrap=True, padding=(0, 1))
        for line in console.render_lines(code, options, style=Style(bgcolor="black"), new_lines=True):
            yield from line


class _Rule(markdown.HorizontalRule):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Rule(style="markdown.hr")


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.box, table.show_edge, table.collapse_padding = box.SIMPLE_HEAD, False, False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _Block(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "hr": _Rule,
        "table_open": _Table,
    }


# Each is a copy of this one, since making one builds a parser. A link shows its address as text, so a click
# can open nothing that the reader has not seen.
_EMPTY_BLOCK = _Block("", hyperlinks=False)
