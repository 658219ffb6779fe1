"""Adding, replacing and removing handlers in one of Matcha's own files, leaving all else as it is."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from hooks_core.dialects.common.nested import nested_entries
from hooks_core.domain.events import EventName
from hooks_core.domain.hook import Entry
from hooks_core.editing.drafts import Draft
from hooks_core.support.documents import parse_document
from hooks_core.support.errors import HookNotFoundError, UnreadableFileError
from hooks_core.support.text import Json, one_line


class HookDocument:
    """Raises UnreadableFileError where a write would have to discard something."""

    def __init__(self, data: bytes | None) -> None:
        self._root: Json = parse_document(data or b"", on_repeat=refuse_repeat)
        indent = re.search(rb'\n([ \t]{1,8})"', data or b"")
        self._indent = indent[1].decode() if indent else "  "
        self._newline = "\r\n" if b"\r\n" in (data or b"") else "\n"
        self._events: Json = self._root.setdefault("hooks", {})
        if not isinstance(self._events, dict):
            raise UnreadableFileError('"hooks" must be an object whose keys are events.')

    def to_bytes(self) -> bytes:
        text = f"{layout(self._root, self._indent)}\n"
        return text.replace("\n", self._newline).encode(errors="backslashreplace")

    def entries(self) -> Iterator[Entry]:
        return nested_entries(self._root)

    def spelling(self, event: str) -> str:
        """The key that this file already has for the event, if any."""
        same = (key for key in self._events if EventName.parse(key) is EventName.parse(event))
        return event if event in self._events else next(same, event)

    def add(self, draft: Draft) -> None:
        self._items(draft.event).append(_group(draft, {}))

    def add_example(self, example: Json) -> None:
        if not isinstance(examples := self._root.setdefault("examples", []), list):
            raise UnreadableFileError('"examples" must be a list.')
        examples.append(example)

    def remove(self, old: Entry) -> None:
        index, position = self._find(old)
        items = self._items(old.event)
        if position is not None:
            del items[index]["hooks"][position]
        if position is None or not (items[index]["hooks"] or _other_keys(items[index])):
            del items[index]
        self._drop_if_empty(old.event)

    def replace(self, old: Entry, draft: Draft) -> None:
        index, position = self._find(old)
        items = self._items(old.event)
        if stays_in_place(old, draft):
            holder, slot = (items, index) if position is None else (items[index]["hooks"], position)
            holder[slot] = draft.handler
            return
        if position is not None and len(items[index]["hooks"]) > 1:
            # Its siblings keep their group, and with it their event and matcher.
            del items[index]["hooks"][position]
            group, index = _group(draft, {}), index + bool(position)
        else:
            item = items.pop(index)
            group = _group(draft, {} if position is None else _other_keys(item))
        if draft.event == old.event:
            items.insert(index, group)
        else:
            self._items(draft.event).append(group)
            self._drop_if_empty(old.event)

    def _find(self, old: Entry) -> tuple[int, int | None]:
        """Its index in its event's list, and in its group if it has one. It may have moved meanwhile."""
        pointers = [entry.pointer for entry in self.entries() if same_entry(entry, old)]
        if not pointers:
            raise HookNotFoundError
        _, _, index, *in_group = old.pointer if old.pointer in pointers else pointers[0]
        return int(index), int(in_group[1]) if in_group else None

    def _items(self, event: str) -> list[Any]:
        items = self._events.setdefault(event, [])
        if not isinstance(items, list):
            raise UnreadableFileError(f"hooks.{event} must hold a list. Put its hooks inside [ ].")
        return items

    def _drop_if_empty(self, event: str) -> None:
        if not self._events[event]:
            del self._events[event]


def layout(value: object, indent: str = "  ", margin: str = "", key: str = "") -> str:
    """Indented JSON, with each example on one line so that a list of them reads as a table."""
    flat, inner = partial(json.dumps, ensure_ascii=False, default=str), margin + indent
    if isinstance(value, dict) and value:
        items = [f"{flat(name)}: {layout(item, indent, inner, name)}" for name, item in value.items()]
    elif isinstance(value, list) and value:
        items = [flat(item) if key == "examples" else layout(item, indent, inner) for item in value]
    else:
        return flat(value)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n{inner}" + f",\n{inner}".join(items) + f"\n{margin}{closing}"


def same_entry(one: Entry | Draft, other: Entry | Draft) -> bool:
    return _fingerprint(one) == _fingerprint(other)


def stays_in_place(old: Entry, draft: Draft) -> bool:
    return (draft.event, draft.matcher) == (old.event, old.matcher)


def refuse_repeat(key: str) -> None:
    raise UnreadableFileError(f'The key "{one_line(key)}" appears twice, and a write would lose the first.')


def _fingerprint(entry: Entry | Draft) -> str:
    # As text, because NaN does not equal itself.
    return json.dumps([entry.event, entry.matcher, entry.handler], sort_keys=True, default=str)


def _group(draft: Draft, other_keys: Json) -> Json:
    return ({"matcher": draft.matcher} if draft.matcher else {}) | other_keys | {"hooks": [draft.handler]}


def _other_keys(group: Json) -> Json:
    return {key: value for key, value in group.items() if key not in ("matcher", "hooks")}
