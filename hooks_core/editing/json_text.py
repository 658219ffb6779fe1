"""Adding and removing members of a JSON text, leaving every other character, comments too, as it is."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from hooks_core.support.documents import has_comments, without_comments

Pointer = Sequence[str | int]
_SPACE = re.compile(r"[\s\ufeff]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def appended(text: str, pointer: Pointer, value: object, key: str | None = None) -> str:
    """With `value` at the end of the list at `pointer`, or under `key` at the end of the object there."""
    strict = without_comments(text)
    opening = _position(strict, pointer)
    members = _members(strict, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r'\n([ \t]+)"', strict)) else "  "
    item = ("" if key is None else f"{json.dumps(key)}: ") + json.dumps(value, ensure_ascii=False)
    line = f"{newline}{step * (len(pointer) + 1)}{item}"
    if members:
        return f"{text[: members[-1].end]},{line}{text[members[-1].end :]}"
    closing = newline + step * len(pointer) if text[opening + 1] in "]}" else ""
    return f"{text[: opening + 1]}{line}{closing}{text[opening + 1 :]}"


def removed(text: str, pointer: Pointer) -> str:
    strict = without_comments(text)
    members = _members(strict, opening := _position(strict, pointer[:-1]))
    index = max(n for n, member in enumerate(members) if member.key == pointer[-1])
    member, bare = members[index], without_comments(text, keep_commas=True)
    start = len(text[: member.start].rstrip())
    if strict[start - 1] != text[start - 1]:  # a comment ends there, and may need its line break
        start = member.start
    before, after = text[:start], text[member.end :]
    if index:
        comma = bare.index(",", members[index - 1].end)
        return before[:comma] + before[comma + 1 :] + after
    if bare[comma := _after_space(bare, member.end)] == ",":
        after = text[member.end : comma] + text[comma + 1 :]
    is_emptied = start == opening + 1 and after.lstrip()[0] in "]}"
    return before + (after.lstrip() if is_emptied else after)


def holds_only_one(text: str, pointer: Pointer) -> bool:
    """Whether the list or object at `pointer` has a single member, and no comment."""
    strict = without_comments(text)
    opening = _position(strict, pointer)
    members, end = _DECODER.raw_decode(strict, opening)
    return len(members) == 1 and not has_comments(text[opening:end].encode())


def _position(strict: str, pointer: Pointer) -> int:
    position = _after_space(strict, 0)
    for step in pointer:
        position = [member for member in _members(strict, position) if member.key == step][-1].value
    return position


def _members(strict: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    position = _after_space(strict, opening + 1)
    while strict[position] not in "]}":
        start, key = position, len(members)
        if strict[opening] == "{":
            key, position = _DECODER.raw_decode(strict, position)
            position = _after_space(strict, _after_space(strict, position) + 1)
        end = _DECODER.raw_decode(strict, position)[1]
        members.append(_Member(key, start, position, end))
        position = _after_space(strict, end)
        position = _after_space(strict, position + (strict[position] == ","))
    return members


def _after_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position
