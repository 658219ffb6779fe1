"""What reading a shell line yields."""

from collections.abc import Sequence
from dataclasses import field
from typing import Literal, NamedTuple

from hooks_core.support.lazy_dataclass import lazy_dataclass

GIT_ROOT = "git root"
"""The key under which `variables` may hold what `$(git rev-parse --show-toplevel)` prints."""
DECLARATIONS = ("export", "declare", "typeset", "local", "readonly")


class WordPiece(NamedTuple):
    kind: Literal["bare", "quoted", "home", "expansion", "quoted expansion"]
    text: str
    """A bare piece keeps its backslashes, since its stars and braces are still to be expanded."""


@lazy_dataclass(frozen=True)
class Word:
    text: str
    """Without its quotes. An expansion whose value is not known stays as written."""
    known: bool = True
    span: tuple[int, int] = (0, 0)
    """Its bytes in the line."""
    pieces: tuple[WordPiece, ...] = field(default=(), compare=False, repr=False)
    """Empty if there is nothing left to expand."""
    elements: "tuple[Word, ...]" = field(default=(), compare=False, repr=False)
    """Those of an array."""


@lazy_dataclass()
class Redirection:
    arrow: str
    target: Word
    text: str | None = None
    """What a here-document or here-string gives."""
    substitutions: "Sequence[Block]" = ()
    """Those in a here-document."""

    @property
    def reads(self) -> bool:
        return self.arrow in ("<", "<>")

    @property
    def writes(self) -> bool:
        is_descriptor = self.arrow == ">&" and not self.target.text.removesuffix("-").strip("0123456789")
        return ">" in self.arrow and not is_descriptor


@lazy_dataclass()
class Command:
    words: Sequence[Word]
    subshell_end: int | None = None
    """The byte at which the subshell that it runs in ends, and with it the effect of a `cd`."""
    assigned: dict[str, Word] = field(default_factory=dict)
    redirections: list[Redirection] = field(default_factory=list)

    @property
    def keeps_assignments(self) -> bool:
        """Those in front of a program last only while it runs."""
        return not self.words or self.words[0].text in DECLARATIONS

    @property
    def stdin(self) -> Word | None:
        """The file after `<`."""
        return next((each.target for each in reversed(self.redirections) if each.arrow == "<"), None)


@lazy_dataclass(frozen=True)
class Block:
    """Commands that the grammar groups."""

    kind: Literal["list", "subshell", "pipe", "and", "or", "not", "branches", "loop", "function"]
    parts: "Sequence[Command | Block]"
    name: str = ""
    """A function's, or a `for` loop's variable."""
    values: Sequence[Word] = ()
    """What a `for` loop goes over."""


@lazy_dataclass(frozen=True)
class Line:
    commands: tuple[Command, ...] = ()
    """In the order written, substitutions included. After a syntax error, those before it."""
    is_single: bool = False
    """One command, with no redirection, assignment, comment or unknown expansion."""
    has_error: bool = False
    """It is not valid shell, or it is too long or too involved to read."""
    bare_variables: tuple[tuple[str, int, int], ...] = ()
    """Each unquoted variable, which the shell may split on spaces: its name and its bytes."""
    inputs: tuple[str, ...] = ()
    """The files that its redirections read."""
    outputs: tuple[str, ...] = ()
    """The files that its redirections write."""
    tree: Block | None = None
    """None after an error."""
    evaluates_text: bool = False
    """It has arithmetic, `[[` or an involved `${...}`, where bash may run what a variable holds."""
