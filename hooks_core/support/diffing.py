"""Comparing lines in bounded time. Over a long file with repeated lines, difflib alone takes minutes."""

import operator
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import takewhile

_COMPARED_WHOLE = 1500
_WINDOW = 500


def hunk_lines(old: list[str], new: list[str], context: int) -> Iterator[str]:
    """The lines of a unified diff, with no file header."""
    for group in _BoundedMatcher(old, new).get_grouped_opcodes(context):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@"
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


def merged_lines(base: list[str], one: list[str], other: list[str]) -> list[str] | None:
    """`base` with the changes of both; None if they touch the same or neighbouring lines."""
    edits = {
        (start, end, tuple(side[new_start:new_end]))
        for side in (one, other)
        for tag, start, end, new_start, new_end in _BoundedMatcher(base, side).get_opcodes()
        if tag != "equal"
    }
    merged, reached = list[str](), None
    for start, end, lines in sorted(edits):
        if reached is not None and start <= reached:
            return None
        merged += [*base[reached:start], *lines]
        reached = end
    return merged + base[reached:]


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


class _BoundedMatcher(SequenceMatcher[str]):
    """Compares only the part that differs, and a long one a window at a time."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        start = _same_lines(old, new)
        end = _same_lines(old[start:][::-1], new[start:][::-1])
        blocks = [Match(0, 0, start), *_windowed(old[: len(old) - end], new[: len(new) - end], start)]
        joined = [blocks[0]]
        for block in (*blocks[1:], Match(len(old) - end, len(new) - end, end)):
            last = joined[-1]
            if (last.a + last.size, last.b + last.size) == (block.a, block.b):
                joined[-1] = Match(last.a, last.b, last.size + block.size)
            else:
                joined.append(block)
        return joined


def _windowed(old: list[str], new: list[str], start: int) -> Iterator[Match]:
    is_short = max(len(old), len(new)) - start <= _COMPARED_WHOLE
    i, j, size = start, start, _COMPARED_WHOLE if is_short else _WINDOW
    while i < len(old) and j < len(new):
        *found, _ = SequenceMatcher(None, old[i : i + size], new[j : j + size]).get_matching_blocks()
        yield from (Match(i + block.a, j + block.b, block.size) for block in found)
        if i + size >= len(old) and j + size >= len(new):
            return
        if found:
            i, j, size = i + found[-1].a + found[-1].size, j + found[-1].b + found[-1].size, _WINDOW
        else:
            size *= 2


def _same_lines(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, old, new)))
