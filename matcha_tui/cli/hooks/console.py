"""Plain output and questions for `matcha hooks`."""

import json
import re
import sys
import time
from collections.abc import Iterable, Sequence

from hooks_core.domain.questions import ALLOW, Question
from hooks_core.sources.catalog import Catalog
from hooks_core.support.errors import MatchaError
from hooks_core.support.places import Places
from hooks_core.support.text import encodable, visible
from matcha_tui.commands.columns import columns
from matcha_tui.commands.hooks_text import listing, sections_text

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
    print(columns([headers, *rows]))


def print_listing(as_json: bool) -> None:
    catalog = Catalog(Places.find())
    if as_json:
        print_json(catalog.to_json())
    else:
        say(listing(catalog, how_to_review="matcha hooks trust"))


def confirm(question: Question, yes: bool) -> str:
    """Show the card, on stderr so that stdout holds only results. The choice's id; MatchaError if refused."""
    print(f"{visible(question.title)}\n{sections_text(question.sections)}\n", file=sys.stderr)
    if yes:
        return ALLOW.id
    if not (sys.stdin and sys.stdin.isatty()):
        raise MatchaError("Nothing was changed, since there is no terminal to ask on. Add --yes to allow it.")
    more = "".join(f", {choice.key}: {choice.label.lower()}" for choice in question.choices[1:-1])
    print(f"Allow? [y/N{more}] ", end="", file=sys.stderr, flush=True)
    keys = {"yes": ALLOW.id} | {choice.key: choice.id for choice in question.choices[:-1]}
    if (typed := sys.stdin.buffer.readline().decode(errors="replace").strip().lower()) not in keys:
        raise MatchaError("Refused. Nothing was changed.")
    return keys[typed]
