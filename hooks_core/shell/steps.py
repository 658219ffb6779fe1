"""Following a line as the shell would: each command that may run, with its real words and its folder.

Nothing is run. Where the line could go either way, as after `make || cd ..`, both ways are followed.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from hooks_core.shell import parse_as_written
from hooks_core.shell.expansion import SEPARATOR, expand, value_of
from hooks_core.shell.line import Block, Command, Redirection, Word
from hooks_core.shell.parser.scanner import TooComplexError
from hooks_core.shell.programs.feeds import fed_words, printed
from hooks_core.shell.programs.options import read_arguments
from hooks_core.shell.programs.wrappers import MAX_DEPTH, WRAPPERS, Wrapped, program_name, unwrap
from hooks_core.shell.state import ShellState
from hooks_core.support.lazy_dataclass import lazy_dataclass

MOVES = ("cd", "pushd", "popd")
_MAX_WORK = 60_000
_MAX_STATES = 16
_SAME_SHELL = ("builtin", "command", "eval", "time")
_SETTERS = ("read", "unset", "printf", "mapfile", "readarray", "getopts", "let")


@lazy_dataclass()
class Step:
    words: list[Word]
    """After expansion. None at all for a bare assignment or redirection."""
    written: Sequence[Word]
    folder: Path | None
    assigned: Mapping[str, Word] = field(default_factory=dict)
    redirections: Sequence[Redirection] = ()
    inner: list["Step"] = field(default_factory=list)
    """What it runs in turn, if it is a wrapper."""
    hides: bool = False
    """It may run more than `inner`, or with other words."""
    is_tail: bool = False
    """Its words are the last of its wrapper's, as in `sudo ls`."""
    also: list["Step"] = field(default_factory=list)
    """What it may amount to through an alias, a launcher or a script that the line wrote. For guards."""

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""

    def with_inner(self, *, also: bool = False) -> Iterator["Step"]:
        yield self
        for step in (*self.inner, *self.also) if also else self.inner:
            yield from step.with_inner(also=also)


@lazy_dataclass()
class ShellReading:
    steps: list[Step] = field(default_factory=list)
    """Those of the line itself, substitutions included."""
    pipelines: list[list[list[Step]]] = field(default_factory=list)
    """At any depth, the steps of each stage."""
    is_parsed: bool = True
    """If not, the steps are a rough split of the text."""
    is_plain: bool = True
    """It has no function, and nothing in which bash may run what a variable holds."""

    @property
    def every_step(self) -> Iterator[Step]:
        return (each for step in self.steps for each in step.with_inner())

    @property
    def possible_steps(self) -> Iterator[Step]:
        """With those that only guards look at."""
        return (each for step in self.steps for each in step.with_inner(also=True))


class _Ends(NamedTuple):
    """The states that the shell may be in after success, and after failure."""

    passed: list[ShellState]
    failed: list[ShellState]

    @property
    def either(self) -> list[ShellState]:
        return _distinct(self.passed + self.failed)


def read_steps(line: str, folder: Path, variables: Mapping[str, str], *, globs: bool = True) -> ShellReading:
    """`variables` holds those that are known at the start, such as HOME. Without `globs`, `*` stays."""
    start = ShellState(folder).assigning(variables)
    walk = _Walk(globs)
    reading = walk.reading
    reading.is_parsed = not parse_as_written(line).has_error
    try:
        walk.line(line, start)
    except (TooComplexError, RecursionError) as error:
        reading.is_parsed &= isinstance(error, TooComplexError)
        reading.is_plain = False
        commands = parse_as_written(line).commands if reading.is_parsed else _roughly(line)
        reading.steps += [step for command in commands for step in _unfollowed(command, folder)]
    return reading


def _roughly(line: str) -> list[Command]:
    """Bash runs the lines before a syntax error, so a guard needs some reading of any text."""
    parts = (part.split() for part in re.split(r"[\n;|&()`]", line))
    return [*parse_as_written(line).commands, *(Command([*map(Word, words)]) for words in parts if words)]


def _unfollowed(command: Command, folder: Path, depth: int = 0) -> Iterator[Step]:
    words = list(command.words)
    yield Step(words, words, folder, redirections=command.redirections, hides=True)
    for wrapped in unwrap(program_name(words[0]), words[1:]) if words and depth < MAX_DEPTH else ():
        for inner in _roughly(wrapped.line.text) if wrapped.line else [Command(wrapped.words)]:
            yield from _unfollowed(inner, folder, depth + 1)


def _distinct(states: Iterable[ShellState]) -> list[ShellState]:
    """Too many ways are merged, by forgetting the variables on which they differ."""
    if len(found := list(dict.fromkeys(states))) > _MAX_STATES:
        common = frozenset.intersection(*(state.values for state in found))
        found = list(dict.fromkeys(replace(state, values=common) for state in found))
    return found


class _Walk:
    def __init__(self, globs: bool) -> None:
        self.reading, self._globs = ShellReading(), globs
        self._steps = self.reading.steps
        """Where steps go: the line's list, or a wrapper's."""
        self._input: str | None = None
        """What the present command reads from a pipe, if the line tells."""
        self._functions: dict[str, Block] = {}
        self._texts: dict[str | Path, str] = {}
        """The aliases that the line has defined, and the files that it has written."""
        self._work = self._depth = 0

    def line(self, text: str, state: ShellState) -> _Ends:
        self._spend(len(text) // 64)
        parsed = parse_as_written(text)
        self.reading.is_plain &= not (parsed.has_error or parsed.evaluates_text)
        return self._run(parsed.tree or Block("list", _roughly(text)), [state])

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MAX_WORK:
            raise TooComplexError

    # Blocks

    def _run(self, node: Command | Block, states: list[ShellState]) -> _Ends:
        if isinstance(node, Command):
            ends = [self._command(node, state) for state in states]
            return _Ends(*(_distinct(state for end in ends for state in end[n]) for n in (0, 1)))
        match node.kind:
            case "list":
                return self._in_turn(node.parts, states)
            case "and" | "or":
                return self._chain(node, states)
            case "not":
                states = self._in_turn(node.parts, states).either
            case "branches":
                states = _distinct(
                    [*states, *(s for part in node.parts for s in self._run(part, states).either)]
                )
            case "loop":
                states = _distinct(end for state in states for end in self._loop(node, state))
            case "pipe":
                self._pipe(node, states)
            case "function":
                self.reading.is_plain = False
                self._in_turn(node.parts, states)
                self._functions[node.name] = node
            case "subshell":
                self._in_turn(node.parts, states)
        return _Ends(states, states)

    def _in_turn(self, parts: Sequence[Command | Block], states: list[ShellState]) -> _Ends:
        ends = _Ends(states, states)
        for part in parts:
            states = ends.either or states  # what follows `exit` is read too
            ends = self._run(part, states)
        return ends

    def _chain(self, chain: Block, states: list[ShellState]) -> _Ends:
        going, stopped = states, list[ShellState]()
        for part in chain.parts:
            # A part that seems out of reach is read all the same, but leads nowhere.
            ends = self._run(part, states := going or states)
            if going:
                going, out = ends if chain.kind == "and" else reversed(ends)
                stopped = _distinct(stopped + out)
        return _Ends(going, stopped) if chain.kind == "and" else _Ends(stopped, going)

    def _loop(self, loop: Block, state: ShellState) -> list[ShellState]:
        values = [found for word in loop.values for found in expand(word, state.variables, state.folder)]
        if loop.name:
            self._steps.append(Step([], [], state.folder, {loop.name: Word("", known=False)}))
        rounds = [word.text if word.known else None for word in values] or [None] * 3
        states = [state]
        for value in rounds:
            entered = _distinct(each.assigning({loop.name: value}) for each in states)
            before, states = entered, _distinct(entered + self._in_turn(loop.parts, entered).either)
            if not values and states == before:
                break
        else:
            self.reading.is_plain &= bool(values)  # each round leads somewhere new
        return _distinct([state, *(each.assigning({loop.name: None}) for each in states)])

    def _pipe(self, pipe: Block, states: list[ShellState]) -> None:
        stages, outer = [], self._input
        for part in pipe.parts:
            count = len(self._steps)
            self._run(part, states)
            stages.append(steps := self._steps[count:])
            self._input = printed(steps[-1].words, self._input_of(steps[-1])) if steps else None
        self._input = outer
        self.reading.pipelines.append(stages)

    def _input_of(self, step: Step) -> str | None:
        return next((each.text for each in reversed(step.redirections) if each.text is not None), self._input)

    # Commands

    def _command(self, command: Command, state: ShellState) -> _Ends:
        variables, redirections = state.variables, []
        for each in command.redirections:
            self._in_turn(each.substitutions, [state])
            redirections += [
                replace(each, target=word) for word in expand(each.target, variables, state.folder)
            ]
        folder = state.folder if self._globs else None
        words = [found for word in command.words for found in expand(word, variables, folder)]
        step = Step(words, command.words, state.folder, command.assigned, redirections)
        before, values = dict(variables), dict[str, str | None]()
        for name, word in command.assigned.items():
            # In `a=1 b=$a` the second sees the first, unless they are arguments of `export`.
            seen = before if command.words and command.keeps_assignments else variables
            values[name] = value = value_of(word, seen)
            self._spend((value or "").count(SEPARATOR))
            variables.pop(name, None)
            variables |= {} if value is None else {name: value}
        assigned = state.assigning(values)
        ends = self._step(step, state, assigned)
        return _Ends([assigned], [assigned]) if command.keeps_assignments and not step.inner else ends

    def _step(self, step: Step, state: ShellState, inside: ShellState) -> _Ends:
        """`inside` has the variables that the command itself is given."""
        self._spend(10 + len(step.words))
        self._steps.append(step)
        name, arguments = step.words[0].text if step.words else "", step.words[1:]
        if step.words:
            self._follow_indirect(step, inside)
        if name in self._functions and self._depth < MAX_DEPTH:
            self._depth += 1
            ends = self._in_turn(self._functions[name].parts, [inside.with_arguments(step.words)])
            self._depth -= 1
            return ends
        if name in MOVES:
            moved = state.after_move(name, arguments)
            is_sure = moved.folder and os.path.isdir(moved.folder) and len(arguments) < 2
            return _Ends([moved], [] if is_sure and not step.redirections else [state])
        if name == "exit" and not step.redirections:
            return _Ends([], [])
        if name in _SETTERS:
            state = state.assigning(dict.fromkeys(word.text for word in arguments))
        elif name in ("set", "shift"):
            state = state.after_set(name, arguments)
        for wrapped in unwrap(step.program, arguments):
            ends = self._wrapped(step, wrapped, inside)
            if name in _SAME_SHELL:
                return ends
        return _Ends([state], [state])

    def _follow_indirect(self, step: Step, state: ShellState) -> None:
        from hooks_core.shell.programs.indirect import aliases_defined, file_key, meanings

        self._texts.update(aliases_defined(step.words).items())
        self.reading.is_plain &= step.program != "alias" or not step.words[1:]
        outer = self._steps, self._depth, self.reading.is_plain
        self._steps, self._depth = step.also, self._depth + 1
        try:
            for line, folders, name in meanings(step.words, step.folder, self._texts):
                if self._depth > MAX_DEPTH:
                    raise RecursionError
                text = self._texts.pop(name, "")  # `alias ls='ls -l'` does not expand again
                self.line(line, reduce(ShellState.entering, folders, state))
                self._texts[name] = text
        finally:
            self._steps, self._depth, self.reading.is_plain = outer
        outputs = {each.target: each.arrow == ">>" for each in step.redirections if each.writes}
        if step.program == "tee":
            own = read_arguments(step.words[1:], "", mixed=True)
            outputs |= dict.fromkeys(own.operands, own.has("-a --append"))
        written = printed(step.words, self._input_of(step)) if outputs else None
        for target, appends in outputs.items() if written else ():
            path = file_key(target, step.folder)
            self._texts[path] = text = f"{self._texts.get(path, '') if appends else ''}{written}\n"
            self._spend(len(text) // 256)

    def _wrapped(self, step: Step, wrapped: Wrapped, state: ShellState) -> _Ends:
        if self._depth >= MAX_DEPTH:
            raise RecursionError
        for folder in wrapped.folders:
            state = state.entering(folder)
        state = state.assigning({name: value_of(word, {}) for name, word in wrapped.assigned.items()})
        outer, self._steps = (self._steps, self._input), step.inner
        given, self._input = self._input_of(step), None if step.program == "xargs" else self._input_of(step)
        self._depth += 1
        try:
            if wrapped.words and not wrapped.line:
                return self._wrapped_command(step, wrapped, state, given)
            self._input = given if wrapped.line else None
            line = wrapped.line or Word(given or "", known=False)
            step.hides |= not line.known or step.program == "parallel"
            if wrapped.assigned:
                self._steps.append(Step([], [], state.folder, wrapped.assigned))
            return self.line(line.text, state.with_arguments(wrapped.words) if wrapped.words else state)
        finally:
            (self._steps, self._input), self._depth = outer, self._depth - 1

    def _wrapped_command(self, step: Step, wrapped: Wrapped, state: ShellState, given: str | None) -> _Ends:
        is_tail = WRAPPERS[step.program].runs != "actions" and wrapped.words[-1] is step.words[-1]
        # The words as written can be told apart only while each of the wrapper's own is one word.
        own = len(step.words) - len(wrapped.words)
        is_aligned = is_tail and not any(word.pieces for word in step.written[:own])
        written = step.written[own:] if is_aligned else wrapped.words
        step.hides |= not all(word.known for word in step.words[: own if is_tail else None])
        ends = _Ends([state], [state])
        for words in fed_words(step.words, wrapped.words, given):
            ends = self._step(
                Step(words, written, state.folder, wrapped.assigned, is_tail=is_tail), state, state
            )
        return ends
