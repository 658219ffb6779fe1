"""Listing skills or agents for the model, in a bounded amount of text."""

from collections.abc import Mapping

from hooks_core.support.text import one_line

LIST_LIMIT = 8_000
# A few fixed lengths, so that one more entry seldom changes the others.
_LENGTHS = (2_000, 500, 250, 120, 60, 30)


def bounded_list(descriptions: Mapping[str, str], start: str) -> list[str]:
    """A line for each name. Descriptions shrink to fit, then go; then the last names go."""
    for length in _LENGTHS:
        if sum(min(len(text), length) for text in descriptions.values()) > LIST_LIMIT:
            continue
        lines = [
            f"{start}{name}: {one_line(text, length)}".rstrip(": ") for name, text in descriptions.items()
        ]
        if sum(len(line) + 2 for line in lines) <= LIST_LIMIT:
            return lines
    names, size = [], 0
    for name in descriptions:
        if (size := size + len(name) + 2) > LIST_LIMIT:
            break
        names.append(name)
    more = f", and {len(descriptions) - len(names):,} more" if len(names) < len(descriptions) else ""
    return [f"{start}{', '.join(names)}{more}"]
