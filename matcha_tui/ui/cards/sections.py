"""What a person is asked to approve, with every character in sight."""

from collections.abc import Iterable

from textual.content import Content

from hooks_core.domain.questions import Section
from hooks_core.support.text import visible
from matcha_tui.ui.widgets.code import LONGEST_HIGHLIGHTED, highlighted
from matcha_tui.ui.widgets.diff import diff_content
from matcha_tui.ui.widgets.lines import Lines
from matcha_tui.ui.widgets.typeset import MUTED, NEWLINE, hanging

_CODE = ("shell", "json")
_CHANGES = {"Before": "$marked-style on $before-tint", "After": "$marked-style on $after-tint"}


def _counterpart(section: Section, sections: Iterable[Section]) -> str:
    """The text of After for Before, and the reverse, where there is a hook on both sides."""
    pair = {each.label: each.text for each in sections if each.label in _CHANGES and each.style == "json"}
    if section.label not in pair:
        return ""
    return next((text for label, text in pair.items() if label != section.label), "")


def section_content(section: Section, width: int, among: Iterable[Section] = ()) -> Content:
    label = Content.styled(f"{visible(section.label)}: " if section.label else "", "bold")
    is_code = section.style in _CODE
    if section.style == "diff":
        body = diff_content(section.text, width, section.file_name)
    elif section.style == "markdown":
        from matcha_tui.ui.widgets.markdown import rendered

        body = rendered(visible(section.text), width)
    elif "\n" in section.text.rstrip("\n") or label.cell_length > width // 3:
        text = _styled(section)
        if compared_with := _counterpart(section, among):
            text = _with_changes_marked(text, compared_with, _CHANGES[section.label])
        body = hanging(Content("  " if label else ""), text, width, exact=is_code)
    elif section.style == "shell" and not label:
        return hanging(Content.styled("$ ", MUTED), _styled(section), width, exact=True)
    else:
        return hanging(label, _styled(section), width, exact=is_code)
    return NEWLINE.join([hanging(Content(), label, width), body]) if label else body


def _styled(section: Section) -> Content:
    # Tabs go first: the highlighter would expand them itself, and misplace its colours.
    text = visible(section.text).rstrip("\n").expandtabs(4)
    if section.style in _CODE and len(text) <= LONGEST_HIGHLIGHTED:
        return highlighted(text, section.style)
    return Content.styled(text, "$text-warning" if section.style == "warning" else "")


def _with_changes_marked(text: Content, other: str, style: str) -> Content:
    # A line that only gained or lost its comma says the same.
    shared = {line.removesuffix(",") for line in visible(other).split("\n")}
    return NEWLINE.join(
        line if line.plain.removesuffix(",") in shared else line.stylize(style) for line in Lines(text)
    )
