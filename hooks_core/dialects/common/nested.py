"""Walking the shape that all dialects share: events, then groups or bare handlers."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from hooks_core.domain.hook import Entry, describe_place
from hooks_core.support.text import Json

Report = Callable[[str, str], None]


def nested_entries(
    document: Json, report: Report = lambda place, fault: None, not_events: Collection[str] = ()
) -> Iterator[Entry]:
    """Every handler under `hooks`, in file order. What cannot be walked is reported with its place."""
    events = document.get("hooks", {})
    if not isinstance(events, dict):
        report("hooks", 'It must be an object whose keys are events, such as {"Stop": [...]}.')
        return
    for event, items in events.items():
        if event in not_events or _is_comment(event, items):
            continue
        if not isinstance(items, list):
            report(f"hooks.{event}", "An event must hold a list. Put its hooks inside [ ].")
            continue
        for index, item in enumerate(items):
            yield from _item_entries(event, item, ("hooks", event, index), report)


def _is_comment(key: str, value: object) -> bool:
    """JSON has no comments, so people write `"_comment": "..."` or `"//": "..."`."""
    return key.startswith(("_", "$", "/", "#", "comment")) and isinstance(value, str)


def _item_entries(event: str, item: Any, pointer: tuple[str | int, ...], report: Report) -> Iterator[Entry]:
    matcher = item.get("matcher") if isinstance(item, dict) else None
    if not isinstance(item, dict) or "hooks" not in item:
        yield Entry(event, matcher, item, pointer)
    elif not isinstance(item["hooks"], list):
        report(describe_place((*pointer, "hooks")), "It must be a list. Put the hook inside [ ].")
    else:
        if "command" in item:
            report(describe_place(pointer), 'A "command" beside "hooks" does not run. Move it into the list.')
        for index, handler in enumerate(item["hooks"]):
            own = handler.get("matcher") if isinstance(handler, dict) else None
            yield Entry(event, own if matcher is None else matcher, handler, (*pointer, "hooks", index))
