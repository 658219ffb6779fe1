"""Markdown as lines of text, redone only from the block that is still growing.

Textual's own Markdown makes several widgets for each list item and table cell, and remakes them as a reply
streams; with this a reply is one widget, and the work can be done on a thread.
"""

import io
from copy import copy
from functools import lru_cache
from typing import ClassVar, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token as MarkdownToken
from pygments.token import Token
from rich import box, markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.rule import Rule
from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.table import Table
from rich.theme import Theme
from textual.strip import Strip

from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.ui.chat.literal_marks import keep_literal_marks

# Rich would drop HTML, link definitions and images' addresses, so they are left as text.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_PARSER.disable(["reference", "image"])
_PARSER.core.ruler.push("literal_marks", keep_literal_marks)
_BLANK = Strip([], 0)


class Palette(NamedTuple):
    primary: Style
    secondary: Style
    accent: Style
    number: Style
    muted: Style
    added: Style
    removed: Style
    block: Style


@lazy_dataclass(frozen=True)
class Rendering:
    width: int
    palette: Palette
    text: str = ""
    lines: tuple[Strip, ...] = ()
    settled_text: str = ""
    """The start of the text, in whole blocks that no later text can change."""
    settled_lines: int = 0

    def of(self, text: str) -> "Rendering":
        """The rendering of `text`, reusing what it shares with this one."""
        if not text.startswith(self.settled_text):
            return Rendering(self.width, self.palette).of(text)
        lines = list(self.lines[: self.settled_lines])
        settled_text, settled_lines = self.settled_text, self.settled_lines
        done = self.settled_text
        for block in _blocks(text[len(done) :]):
            # Until its first line is whole, a block may yet turn out to continue the one before.
            if "\n" in block:
                settled_text, settled_lines = done, len(lines)
            drawn = _draw(block, self.width, self.palette)
            lines += [_BLANK, *drawn] if lines and drawn else drawn
            done += block
        return Rendering(self.width, self.palette, text, tuple(lines), settled_text, settled_lines)


def _blocks(text: str) -> list[str]:
    """`text`, cut at the start of each top-level block."""
    lines = [f"{line}\n" for line in text.split("\n")]
    lines[-1] = lines[-1][:-1]
    starts = [token.map[0] for token in _PARSER.parse(text) if token.level == 0 and token.map][1:]
    return ["".join(lines[start:end]) for start, end in zip([0, *starts], [*starts, None], strict=True)]


def _draw(block: str, width: int, palette: Palette) -> list[Strip]:
    console = _console(palette)
    document = copy(_EMPTY_BLOCK)
    document.parsed, document.palette = _PARSER.parse(block), palette
    lines = console.render_lines(document, console.options.update(width=width), pad=False)
    strips = [Strip(line) for line in lines]
    filled = [index for index, strip in enumerate(strips) if strip.text.strip()]
    return strips[filled[0] : filled[-1] + 1] if filled else []


@lru_cache(maxsize=2)
def _console(palette: Palette) -> Console:
    bold = Style(bold=True)
    styles = {
        **{f"h{level}": palette.primary + bold for level in (1, 2)},
        **{f"h{level}": bold for level in (3, 4, 5, 6)},
        **dict.fromkeys(("item.bullet", "item.number"), palette.primary),
        **dict.fromkeys(("block_quote", "hr", "table.border"), palette.muted),
        "code": palette.accent,
        "code_block": Style(),
        "link": palette.secondary,
        "link_url": palette.muted,
        "table.header": bold,
    }
    theme = Theme({f"markdown.{name}": style for name, style in styles.items()})
    return Console(file=io.StringIO(), theme=theme, markup=False, emoji=False, legacy_windows=False)


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Code(markdown.CodeBlock):
    palette: Palette

    @classmethod
    def create(cls, document: markdown.Markdown, token: MarkdownToken) -> "_Code":
        assert isinstance(document, _Block)
        code = cls(token.info.partition(" ")[0] or "text", "")
        code.palette = document.palette
        return code

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        palette = self.palette
        colours: dict[tuple[str, ...], Style] = {
            Token.Comment: palette.muted,
            Token.Keyword: palette.primary,
            Token.Operator.Word: palette.primary,
            Token.Name.Tag: palette.primary,
            Token.Name.Builtin: palette.secondary,
            Token.Name.Class: palette.secondary,
            Token.Name.Decorator: palette.secondary,
            Token.Name.Function: palette.secondary,
            Token.String: palette.accent,
            Token.Number: palette.number,
            Token.Generic.Inserted: palette.added,
            Token.Generic.Deleted: palette.removed,
        }
        theme = ANSISyntaxTheme(colours)
        code = Syntax(str(self.text).rstrip(), self.lexer_name, theme=theme, word_wrap=True, padding=(0, 1))
        for line in console.render_lines(code, options, style=palette.block, new_lines=True):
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

    palette: Palette


# Each is a copy of this one, since making one builds a parser. A link shows its address as text, so a click
# can open nothing that the reader has not seen.
_EMPTY_BLOCK = _Block("", hyperlinks=False)
