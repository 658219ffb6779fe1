"""Whether any command of a shell line fits a pattern, which is what a guard's rule asks."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from pathlib import Path

from hooks_core.domain.events import ToolCall
from hooks_core.rules.forms import MAX_PLACES, forms
from hooks_core.rules.options import has_arguments
from hooks_core.rules.wildcards import wildcard_matches
from hooks_core.shell import GIT_ROOT, Word
from hooks_core.shell.programs.indirect import LAUNCHERS
from hooks_core.shell.programs.subcommands import after_subcommands
from hooks_core.shell.programs.wrappers import SHELLS, WRAPPERS
from hooks_core.shell.steps import ShellReading, Step, read_steps
from hooks_core.support.places import Places

# A rule against one of these as a whole is mostly there to get `uv run python`, so it stops at the runner.
_STEERED = re.compile(r"(python[\d.]*|pytest|node|ruby)( ?\*|:\*)?")
_RUNNERS = {"nix", "guix", *(name for name, row in (WRAPPERS | LAUNCHERS).items() if row.runs == "package")}
_OPERATOR = re.compile(r"""("[^"]*"|'[^']*')|\s*(&&|\|\||\|&?|;)\s*""")
_ARROW = re.compile(r"\s*(>>|[<>])\s*")
_HOME = re.compile(r"(?<=\s)(~|\$HOME|\$\{HOME\})(?=[/*\s]|:\*|$)")
_last: list[tuple[ToolCall, Places, ShellReading]] = []


def read_call(call: ToolCall, places: Places) -> ShellReading:
    """A reading looks at the disk, so it is kept only for the many rules that are tried on one call."""
    if not (_last and _last[0][0] is call and _last[0][1] is places):
        known = {"HOME": str(places.home), GIT_ROOT: str(places.root)}
        _last[:] = [(call, places, read_steps(str(call.input.get("command")), places.launch, known))]
    return _last[0][2]


def fits_as_written(pattern: str, reading: ShellReading) -> bool:
    """As Claude Code reads an `if`: the line's own commands, and those behind `sudo` and its like."""
    steps = (tail for step in reading.steps for tail in _tails(step))
    return any(text_fits(pattern, " ".join(word.text for word in step.written)) for step in steps)


def hides_a_program(reading: ShellReading, *, deep: bool) -> bool:
    """Whether a variable or a substitution names a program, which could then be any."""
    steps = reading.every_step if deep else (tail for step in reading.steps for tail in _tails(step))
    programs = (word for step in steps for word in (step.words if deep else step.written)[:1])
    return any(re.search("[$`]", word.text.rpartition("/")[2]) for word in programs)


def fits(pattern: str, line: str, reading: ShellReading, home: Path) -> bool:
    """Whether the line does what the pattern describes, however it spells that."""
    return any(_line_fits(each, line, reading) for each in {pattern, _HOME.sub(lambda _: str(home), pattern)})


def _line_fits(pattern: str, line: str, reading: ShellReading) -> bool:
    parts, operators = split_pattern(pattern)
    if re.search("[|;&<>]", pattern) and text_fits(pattern, " ".join(line.split())):
        return True
    if not operators:
        return _any_fits(pattern, reading.steps)
    if all(operator in ("|", "|&") for operator in operators):
        # `curl * | sh` is about where the text goes, whatever options the shell is given.
        parts = [part if " " in part else f"{part} *" for part in parts]
        program, _, rest = parts[-1].partition(" ")
        ends = [f"{name} {rest}" for name in (SHELLS if program in SHELLS else [program])]
        return any(_in_order([*parts[:-1], end], stages) for stages in _pipelines(reading) for end in ends)
    return _in_order(parts, [[step] for step in reading.possible_steps])


def split_pattern(pattern: str) -> tuple[list[str], list[str]]:
    """A pattern's commands, and the operators between them."""
    found = [each for each in _OPERATOR.finditer(pattern) if each[2]]
    edges = [0, *(edge for each in found for edge in each.span()), len(pattern)]
    return [pattern[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)], [each[2] for each in found]


def text_fits(pattern: str, text: str) -> bool:
    return any(wildcard_matches(spelling, text) for spelling in _spellings(pattern))


def with_star(pattern: str) -> str:
    """`git:*` is `git *`."""
    return pattern.removesuffix(":*") + " *" if pattern.endswith(":*") else pattern


@lru_cache(maxsize=1024)
def _spellings(pattern: str) -> set[str]:
    """`git *` also fits a bare `git`. Commands are compared without their quotes."""
    spellings = {with_star(pattern)}
    if re.search("['\"]", pattern):
        try:
            spellings |= {" ".join(shlex.split(spelling)) for spelling in spellings}
        except ValueError:
            spellings |= {re.sub("['\"]", "", spelling) for spelling in spellings}
    return spellings | {spelling.removesuffix(" *") for spelling in spellings}


def _tails(step: Step) -> Iterator[Step]:
    yield step
    for inner in step.inner:
        if inner.is_tail and WRAPPERS[step.program].runs == "command":
            yield from _tails(inner)


def _pipelines(reading: ShellReading) -> Iterator[list[list[Step]]]:
    """`sh -c "$(curl x)"`, `eval "$(curl x)"` and `source <(curl x)` count as `curl x | sh`."""
    yield from reading.pipelines
    for source, step in pairwise(reading.steps):
        for each in step.with_inner():
            if each.program in ("source", "."):
                is_fed = any(word.text.startswith("<(") for word in each.words[1:2])
            else:
                given = [*each.words, *(redirection.target for redirection in each.redirections)]
                runs_text = each.hides and each.program in (*SHELLS, "eval")
                is_fed = runs_text and any(word.text.startswith(("$(", "<(", "`")) for word in given)
            if is_fed:
                yield [[source], [step, Step([Word("sh")], [], step.folder)]]


def _in_order(parts: list[str], stages: Iterable[Sequence[Step]]) -> bool:
    remaining = iter(stages)
    return all(any(_any_fits(part, stage) for stage in remaining) for part in parts)


def _any_fits(pattern: str, steps: Sequence[Step]) -> bool:
    for step in steps:
        stops = step.program in _RUNNERS and _STEERED.fullmatch(pattern)
        if _step_fits(pattern, step) or (not stops and _any_fits(pattern, [*step.inner, *step.also])):
            return True
    return False


def _step_fits(pattern: str, step: Step) -> bool:
    spelled = {tuple(word.text for word in words) for words in (step.written, step.words) if words}
    ways = [way for words in spelled for way in forms(words, of_python=not _STEERED.fullmatch(pattern))]
    if any(_words_fit(with_star(pattern), words) for words in ways):
        return True
    ends = [f" {each.arrow.strip('&|')} {each.target.text}" for each in step.redirections]
    texts = (" ".join(words) + end for words in ways or [()] for end in ends)
    return bool(_ARROW.search(pattern)) and any(
        text_fits(_ARROW.sub(r" \1 ", pattern), text) for text in texts
    )


def _words_fit(pattern: str, words: Sequence[str]) -> bool:
    if text_fits(pattern, " ".join(words)):
        return True
    program, *rest = pattern.split() or [""]
    if not rest or not wildcard_matches(program, words[0]):
        return False
    verbs = list(takewhile(lambda word: not re.search(r"^-|[*'\"]", word), rest))
    after = rest[len(verbs) :]
    # In `git push*` the last subcommand ends in the star, so any operand may be it.
    is_open = bool(after) and after[0][0] not in "-*"
    for count, place in enumerate(after_subcommands(words, [*verbs, ""] if is_open else verbs)):
        arguments = words[place if is_open else place + 1 :]
        start = " ".join([words[0], *verbs])
        if text_fits(pattern, " ".join([start, *arguments])):
            return True
        # `npm -g install` is `npm install -g`, but git's own options are not its subcommand's.
        early = [word for word in words[1:place] if word.startswith("-")] if start == "npm install" else []
        if count < MAX_PLACES and has_arguments(start, after, [*early, *arguments]):
            return True
    return False
