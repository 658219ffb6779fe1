"""Whether an allow rule's pattern vouches for one command. Unlike a guard's, it gets no benefit of doubt."""

import re
import shlex
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from hooks_core.rules.commands import with_star
from hooks_core.rules.wildcards import wildcard_matches
from hooks_core.shell.line import DECLARATIONS, Word
from hooks_core.shell.programs.wrappers import WRAPPERS
from hooks_core.shell.steps import Step

_BETWEEN = "\0"
"""Between words, since a space may also be inside one."""
_HARMLESS_VARIABLES = re.compile(
    r"CI|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|TZ|LANG|LC_[A-Z]+|NODE_ENV|RUST_LOG|RUST_BACKTRACE|"
    r"PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE"
)


def is_harmless_variable(name: str, *, is_exported: bool) -> bool:
    """Most variables can change what a program runs. A short lower-case one in the shell itself cannot."""
    return bool(_HARMLESS_VARIABLES.fullmatch(name) or (not is_exported and re.fullmatch(r"[a-z\d]+", name)))


def command_fits(pattern: str, step: Step) -> bool:
    if not (step.words and step.words[0].known):
        return False
    if ".." in Path(step.words[0].text).parts and step.words[0].text not in pattern:
        return False  # `./scripts/*` does not vouch for `./scripts/../x`
    wanted = _words_of(pattern)
    # `export A=1` has its assignment among its words.
    given = [] if step.words[0].text in DECLARATIONS else list(step.assigned.items())
    needed = [(name, word) for name, word in given if not is_harmless_variable(name, is_exported=True)]
    spellings = [step.words, step.written]
    if [word.text for word in step.words[:2]] == ["git", "--no-pager"]:
        spellings.append([step.words[0], *step.words[2:]])
    for assignments in (given, needed):
        start = [f"{name}={word.text}" for name, word in assignments]
        # No star may stand for an assignment, and the star of `A=* x` for no more than the value.
        named = [word for word in wanted[: len(start)] if re.match(r"\w+=", word)]
        is_named = len(named) == len(start) and all(map(wildcard_matches, named, start))
        if is_named and any(_fit(wanted[len(start) :], words) for words in spellings):
            return True
    return False


def past_wrapper(pattern: str, step: Step) -> list[str]:
    """What a pattern that fits a wrapper says of the command behind it: `sudo apt *` vouches for `apt *`."""
    wanted = _words_of(pattern)
    # `uv run *` can mean nothing else, while `timeout *` or `find *` is not meant to allow every program.
    if WRAPPERS[step.program].runs == "package" or not any("*" in word for word in wanted):
        return ["*"]
    programs = {inner.words[0].text for inner in step.inner if inner.words}
    start = next((n for n, word in enumerate(wanted) if n and word in programs), None)
    return [] if start is None else [shlex.join(wanted[start:])]


def names_word(pattern: str, text: str) -> bool:
    """Whether a word of the pattern, other than a lone star, stands for that option or argument."""
    words = (word for word in _words_of(pattern)[1:] if word != "*")
    return any(wildcard_matches(word, text) or _has_option(word, text) for word in words)


def _has_option(word: str, option: str) -> bool:
    is_cluster = re.fullmatch(r"-\w", option) and re.match(r"-\w", word)
    return option[1] in word if is_cluster else word.startswith(f"{option}=")


def spells_out(pattern: str, path: str, home: Path) -> bool:
    """Whether a word of the pattern names the path, as in `tail /var/log/*`."""
    for word in _words_of(pattern)[1:]:
        name = re.sub(r"^(~|\$HOME)(?=/|$)", lambda _: str(home), word)
        climbs = ".." in Path(path[len(name.partition("*")[0]) :]).parts
        if name.startswith(("/", "../")) and wildcard_matches(name, path) and not climbs:
            return True
    return False


def _fit(wanted: Sequence[str], words: Sequence[Word]) -> bool:
    pattern, text = _BETWEEN.join(wanted), _BETWEEN.join(word.text for word in words)
    return wildcard_matches(pattern, text) or wildcard_matches(pattern.removesuffix(f"{_BETWEEN}*"), text)


@lru_cache(maxsize=1024)
def _words_of(pattern: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(with_star(pattern).replace("\\*", "\\\\*")))
    except ValueError:
        return tuple(with_star(pattern).split())
