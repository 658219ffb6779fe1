"""What a sed script does besides editing its input."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from hooks_core.shell.line import Word
from hooks_core.shell.programs.options import read_arguments

Effect = Literal["read", "write", "run"]


def _text(mark: str, *, is_regex: bool) -> str:
    """Up to and with the delimiter that the group `mark` holds. In a regex, `[/]` is no delimiter."""
    bracket = r"\[\^?+\]?+(?:\[:\w+:\]|[^][\n]|\[(?![:.=]))*+\]|[^[\\\n]" if is_regex else r"[^\\\n]"
    return rf"(?:(?!(?P={mark}))(?:\\.|{bracket}))*+(?P={mark})"


_ADDRESS = re.compile(
    rf"[\s;{{}}\d$,~+!]++|(?:\\|(?=/))(?P<a>[^\\\n]){_text('a', is_regex=True)}[IM]*+", re.DOTALL
)
_COMMAND = re.compile(
    rf"s(?P<s>[^\\\n]){_text('s', is_regex=True)}{_text('s', is_regex=False)}[gpiImM\d]*+"
    rf"|y(?P<y>[^\\\n]){_text('y', is_regex=False) * 2}"
    r"|[aic](?:[^\\\n]|\\.?)*+|#[^\n]*+|[=dDFgGhHlnNpPqQxz]"
    r"|[:btT][ \t]*+[\w.-]*+(?=\}*+(?:[\s;]|$))"
    r"|(?P<opens>[rRwW])[ \t]*+(?P<file>[^\n]*+)",
    re.DOTALL,
)


def sed_effects(script: str) -> Iterator[tuple[Effect, str]]:
    """Each file that it opens. It ends with "run" at an `e`, or at anything else that is not understood."""
    place = 0
    while place < len(script):
        if not (found := _ADDRESS.match(script, place) or _COMMAND.match(script, place)):
            yield "run", script[place:]
            return
        if found.re is _COMMAND and found["opens"]:
            yield "read" if found["opens"] in "rR" else "write", found["file"]
        place = found.end()


def sed_scripts(arguments: Sequence[Word]) -> list[Word]:
    own = read_arguments(arguments, "-e -f -l --expression --file --line-length", mixed=True)
    if own.has("-e -f --expression --file"):
        return own.values("-e --expression")
    return [word for word in own.operands if word.text][:1]  # macOS has `-i ''`
