"""The engine's reading of a shell line, for a Python hook that judges commands itself."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hooks_core.domain.python_hook import HookPayload
from hooks_core.shell import GIT_ROOT
from hooks_core.shell.line import Redirection
from hooks_core.shell.programs.subcommands import after_subcommands
from hooks_core.shell.steps import Step, read_steps


class ShellCommand(NamedTuple):
    words: list[str]
    """With `~`, braces and the line's own variables filled in. Globs and unknown values stay as written."""
    subcommand: list[str]
    """The words from the first that is no option: `push -f` for `git -C app push -f`."""
    cwd: Path | None
    """None after a `cd` to a place that the line does not tell."""
    wrappers: list[list[str]]
    """What runs it, outermost first: `[["sudo", "-u", "me"], ["bash"]]`."""
    reads: list[str]
    writes: list[str]
    """The files that its redirections open."""


def shell_commands(payload: HookPayload) -> list[ShellCommand]:
    """Each command that a shell call may run, in each folder that it may run in. Nothing is run."""
    line = payload.get("tool_input", {}).get("command")
    known = {"HOME": str(Path.home()), GIT_ROOT: payload["workspaceRoot"]}
    reading = read_steps(line if isinstance(line, str) else "", Path(payload["cwd"]), known, globs=False)
    return [command for step in reading.steps for command in _commands(step, [], ())]


def _commands(step: Step, wrappers: list[list[str]], outer: Sequence[Redirection]) -> Iterator[ShellCommand]:
    words, opened = [word.text for word in step.words], [*outer, *step.redirections]
    if not any(inner.is_tail for inner in step.inner):
        verb = next(after_subcommands([step.program, *words[1:]], [""]), len(words))
        reads = [each.target.text for each in opened if each.reads]
        writes = [each.target.text for each in opened if each.writes]
        yield ShellCommand(words, words[verb:], step.folder, wrappers, reads, writes)
    for inner in (*step.inner, *step.also):
        own = [word.text for word in step.words if word not in inner.words] if inner.is_tail else words[:1]
        yield from _commands(inner, [*wrappers, own], opened if inner.is_tail else ())
