"""What reading a shell line yields."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    """Without its quotes. An expansion whose value is not known stays as written."""
    known: bool = True
    span: tuple[int, int] = (0, 0)
    """Its bytes in the line."""


@dataclass(frozen=True, slots=True)
class Command:
    words: tuple[Word, ...]
    stdin: Word | None = None
    """The file after `<`."""
    subshell_end: int | None = None
    """The byte at which the subshell that it runs in ends, and with it the effect of a `cd`."""


@dataclass(frozen=True, slots=True)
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
