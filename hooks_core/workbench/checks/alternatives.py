"""Lines of the form `a || b`, whose author expects a half to be missing at times."""

import re

from hooks_core.shell import Line
from hooks_core.shell.scripts import Script

_QUOTED = re.compile(rb"""\\.|"(?:[^"\\]|\\.)*"|'[^']*'""", re.DOTALL)
# The rest of the statement up to `||`. A `;` just before a closing bracket ends only a group.
_OR_ELSE = re.compile(rb"(?:[^;\n]|;\s*[})])*?\|\|\s*(.*)", re.DOTALL)
_REFUSES = re.compile(rb"exit\s+2\b")


def has_alternative(script: Script, source: str, line: Line) -> bool:
    """Whether the line has another way if `script` is missing. `|| exit 2` is none: it blocks every call."""
    text, (start, end) = source.encode(errors="replace"), script.word.span
    if start == end:  # it is inside the text of `bash -c`
        rest = text.partition(script.path.name.encode(errors="replace"))[2]
    else:
        rest = _QUOTED.sub(b"", text[end:])
    if found := _OR_ELSE.match(rest):
        return not _REFUSES.match(found[1])
    # In `python3 x.py || python x.py`, the second is the same work under another system's name.
    own = next((command.words for command in line.commands if command.words[0] is script.word), ())
    earlier = [command.words[-1].text for command in line.commands if command.words[0].span[0] < start]
    is_second = script.is_on_path and text[:start].rstrip().endswith(b"||")
    return is_second and len(own) > 1 and own[-1].text in earlier
