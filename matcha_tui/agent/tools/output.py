"""Keeping a tool's output to a size that a model can use."""

from collections.abc import Iterable

from hooks_core.support.masking import redact

OUTPUT_LIMIT = 30_000
_NOTE_ROOM = 200


def trim(text: str) -> str:
    """The start and the end of a long text, where a build's first error and its summary are."""
    text = redact(text)  # half of a key would not be recognised later
    if len(text) <= OUTPUT_LIMIT:
        return text
    half = (OUTPUT_LIMIT - _NOTE_ROOM) // 2
    note = f"[Output trimmed: {len(text) - 2 * half:,} characters are left out here.]"
    return f"{text[:half]}\n{note}\n{text[-half:]}"


def fitting(lines: Iterable[str]) -> list[str]:
    """The first lines that fit in one result, with room for a note after them."""
    room, kept = OUTPUT_LIMIT - _NOTE_ROOM, []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    return kept


def clip_line(line: str, limit: int) -> str:
    line = redact(line) if len(line) > limit else line
    return line if len(line) <= limit else f"{line[:limit]} [cut: {len(line) - limit:,} more characters]"
