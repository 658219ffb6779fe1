"""Reading a shell line as the commands that it would run. Nothing is run.

A guard acts on this reading, so it is checked against bash itself. tree-sitter's grammar would not do: it
joins some lines and drops some words, and reports no error.
"""

from collections.abc import Mapping
from functools import lru_cache

from hooks_core.shell.line import GIT_ROOT, Command, Line, Word

__all__ = ["GIT_ROOT", "Command", "Line", "Word", "parse_as_written", "parse_commands", "parse_line"]


def parse_commands(line: str) -> list[list[str]] | None:
    """The words of each command in `line`, leading assignments dropped; None if it cannot be parsed."""
    if (parsed := parse_as_written(line)).has_error:
        return None
    return [[word.text for word in command.words] for command in parsed.commands]


@lru_cache(maxsize=8)
def parse_as_written(line: str) -> Line:
    return parse_line(line, None)


def parse_line(line: str, variables: Mapping[str, str] | None) -> Line:
    """Parse `line`. With `variables`, those and the line's own assignments are filled in."""
    from hooks_core.shell.parser.grammar import LineReader
    from hooks_core.shell.parser.scanner import MAX_LENGTH, TooComplexError

    source = line.encode(errors="replace")
    try:
        return Line(has_error=True) if len(source) > MAX_LENGTH else LineReader(source, variables).read()
    except (TooComplexError, RecursionError):
        return Line(has_error=True)
