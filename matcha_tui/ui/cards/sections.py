"""What a person is asked to approve, with every character in sight."""

from textual.content import Content

from hooks_core.questions import Section
from hooks_core.text import visible
from matcha_tui.ui.diff import diff_content
from matcha_tui.ui.typeset import MUTED, NEWLINE, hanging

_LANGUAGES = {"shell": "bash", "json": "json"}
_LONGEST_HIGHLIGHTED = 20_000


def section_content(section: Section, width: int) -> Content:
    label = Content.styled(f"{visible(section.label)}: " if section.label else "", "bold")
    is_code = section.style in _LANGUAGES
    if section.style == "diff":
        body = diff_content(section.text, width)
    elif "\n" in section.text.rstrip("\n") or label.cell_length > width // 3:
        body = hanging(Content("  " if label else ""), _styled(section), width, exact=is_code)
    elif section.style == "shell" and not label:
        return hanging(Content.styled("$ ", MUTED), _styled(section), width, exact=True)
    else:
        return hanging(label, _styled(section), width, exact=is_code)
    return NEWLINE.join([hanging(Content(), label, width), body]) if label else body


def _styled(section: Section) -> Content:
    # Tabs go first: the highlighter would expand them itself, and misplace its colours.
    text = visible(section.text).rstrip("\n").expandtabs(4)
    if section.style in _LANGUAGES and len(text) <= _LONGEST_HIGHLIGHTED:
        from textual.highlight import highlight

        return highlight(text, language=_LANGUAGES[section.style])
    return Content.styled(text, "$text-warning" if section.style == "warning" else "")
