"""Colours for code. They leave red and green to the lines that go and come in a diff."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from textual.content import Content

from matcha_tui.ui.widgets.typeset import MUTED

if TYPE_CHECKING:
    from textual.highlight import HighlightTheme

LONGEST_HIGHLIGHTED = 20_000
# Pygments knows most endings, and names such as Makefile, as the names of languages.
_LANGUAGES = {
    "pyi": "py",
    "yml": "yaml",
    "h": "c",
    "cc": "cpp",
    "hpp": "cpp",
    "mjs": "js",
    "cjs": "js",
    "txt": "text",
}
CODE_STYLES: dict[tuple[str, ...], str] = {
    ("Comment",): MUTED,
    ("Keyword",): "$text-accent",
    ("Operator", "Word"): "$text-accent",
    ("Literal", "String"): "$text-secondary",
    ("Literal", "Number"): "$text-warning",
    ("Name", "Function"): "bold",
    ("Name", "Class"): "bold",
    ("Name", "Decorator"): "$text-warning",
    ("Name", "Builtin"): "$text-secondary",
    ("Name", "Variable"): "$text-warning",
    ("Name", "Tag"): "$text-accent",
    ("Generic", "Strong"): "bold",
    ("Generic", "Heading"): "bold",
    ("Generic", "Subheading"): "bold",
}


@cache
def _theme() -> "type[HighlightTheme]":
    from textual.highlight import HighlightTheme

    class CodeTheme(HighlightTheme):
        STYLES = CODE_STYLES

    return CodeTheme


@lru_cache(maxsize=64)
def highlighted(code: str, file_name: str) -> Content:
    """With no spans if the language is unknown. A language's name serves as a file's."""
    from textual.highlight import highlight

    ending = file_name.rpartition(".")[2].lower() or "text"
    content = highlight(code, language=_LANGUAGES.get(ending, ending), theme=_theme())
    return Content(code, [span for span in content.spans if span.style != "$text"])
