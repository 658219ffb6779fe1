"""Plain output and questions for `matcha hooks`."""

import json
import re
import sys
import time
from collections.abc import Iterable, Sequence

from hooks_core.domain.questions import Question
from hooks_core.sources.catalog import Catalog
from hooks_core.support.errors import MatchaError
from hooks_core.support.places import Places
from hooks_core.support.text import encodable, visible
from matcha_tui.commands.hooks_text import listing, sections_text, table_lines

# A stored call may hold half of a surrogate pair or an endless number, over which jq drops the whole report.
_BEYOND_STRICT_JSON = re.compile(r"\\ud[89a-f]|NaN|Infinity")


def say(text: str) -> None:
    print(visible(text))


def local_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def print_json(value: object) -> None:
    text = json.dumps(value, indent=2, default=str)
    if _BEYOND_STRICT_JSON.search(text):
        text = encodable(json.dumps(value, ensure_ascii=False, default=str))
        text = json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2)
    print(text)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("\n".join(table_lines([headers, *rows])))


def print_listing(as_json: bool) -> None:
    catalog = Catalog(Places.find())
    if as_json:
        print_json(catalog.to_json())
    else:
        say(listing(catalog, how_to_review="matcha hooks trust"))


def confirm(question: Question, yes: bool) -> None:
    """Show the card, on stderr so that stdout holds only results. Raises MatchaError unless it is allowed."""
    print(f"{visible(question.title)}\n{sections_text(question.sections)}\n", file=sys.stderr)
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise MatchaError("Nothing was changed, since there is no terminal to ask on. Add --yes to allow it.")
    print("Allow? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.buffer.readline().strip().lower() not in (b"y", b"yes"):
        raise MatchaError("Refused. Nothing was changed.")
