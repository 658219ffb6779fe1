"""Allow rules. Where a guard's rule holds if any part of a call fits, these must cover every part."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from hooks_core.domain.events import ToolCall
from hooks_core.domain.tools import READ, SHELL, WRITE, target_path
from hooks_core.rules.arguments import argument_fits
from hooks_core.rules.commands import read_call, split_pattern
from hooks_core.rules.escapes import escapes
from hooks_core.rules.paths import path_pattern
from hooks_core.rules.syntax import Rule, parse_rule
from hooks_core.rules.whole_commands import (
    command_fits,
    is_harmless_variable,
    names_word,
    past_wrapper,
    spells_out,
)
from hooks_core.shell.file_use import FileUse, files_used
from hooks_core.shell.programs.wrappers import WRAPPERS, own_arguments
from hooks_core.shell.steps import MOVES, Step
from hooks_core.support.errors import InvalidHookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places

_DEVICES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")
# With these options, or none, a wrapper changes nothing that matters about its command.
_HARMLESS = {
    "builtin command nohup noglob env xargs": "",
    "time": "-p",
    "nice": "-n --adjustment",
    "stdbuf": "-i -o -e",
    "timeout gtimeout": "-s -k -v --signal --kill-after --foreground --preserve-status",
}
_HARMLESS_OPTIONS = {name: options for names, options in _HARMLESS.items() for name in names.split()}
_INERT = re.compile(r"true|false|:|exit( \d+)?|set( [-+][eux]+| [-+][eux]*o (pipefail|errexit|nounset))+")
# In an argument of these, bash runs the substitution in `a[$(...)]` even if it was quoted.
_EVALUATE_NAMES = "test [ printf read let declare typeset local export unset wait".split()


@lazy_dataclass(frozen=True)
class AllowRule:
    text: str
    folder: Path | None = None
    """Where a relative path starts, if not at the project root."""
    top: Path | None = None
    """Where a path with one leading slash starts, if not at `folder`."""


class Coverage:
    """What a set of allow rules lets through."""

    def __init__(
        self, rules: Iterable[AllowRule], places: Places, is_protected: Callable[[Path, bool], bool]
    ) -> None:
        """`is_protected` takes a path, and whether what lies below it counts too."""
        self._places, self._is_protected = places, is_protected
        self._rules = [(parsed, rule) for rule in rules if (parsed := _parsed(rule.text))]

    def adding(self, rules: Iterable[str]) -> "Coverage":
        kept = (source for _, source in self._rules)
        return Coverage([*kept, *map(AllowRule, rules)], self._places, self._is_protected)

    def covers(self, call: ToolCall) -> bool:
        about = [(rule, source) for rule, source in self._rules if _is_about(rule, call)]
        if call.name == SHELL:
            return bool(about) and self._covers_line([rule.pattern for rule, _ in about], call)
        return any(not rule.pattern or self._pattern_covers(rule, source, call) for rule, source in about)

    def uncovered(self, call: ToolCall) -> list[Step]:
        """The commands of a shell call that no rule covers."""
        patterns = [rule.pattern for rule, _ in self._rules if rule.pattern and _is_about(rule, call)]
        return [step for step in read_call(call, self._places).steps if not self._covers_step(step, patterns)]

    def _pattern_covers(self, rule: Rule, source: AllowRule, call: ToolCall) -> bool:
        if (fits := argument_fits(rule, call)) is not None:
            return fits
        folder = source.folder or self._places.root
        pattern = path_pattern(rule.pattern, self._places, folder, source.top or folder)
        # Only where the path really leads counts, so that no link widens a rule.
        real = os.path.realpath(self._places.launch / (target_path(call) or ""))
        return replace(pattern, ignores_case=False).names(real)

    def _covers_line(self, patterns: list[str], call: ToolCall) -> bool:
        line = str(call.input.get("command")).strip()
        if "" in patterns or any(
            pattern.replace("\\*", "*") == line for pattern in filter(_is_exact, patterns)
        ):
            return True
        reading = read_call(call, self._places)
        if not (reading.is_plain and any(step.words for step in reading.steps)):
            return False
        single = [pattern for pattern in patterns if not split_pattern(pattern)[1]]
        if all(self._covers_step(step, single) for step in reading.steps):
            return True
        # A pattern such as `git diff * | head *` covers just that chain.
        return any(
            operators == split_pattern(line)[1]
            and len(parts) == len(reading.steps)
            and all(self._covers_step(step, [part]) for step, part in zip(reading.steps, parts, strict=True))
            for parts, operators in map(split_pattern, patterns)
            if operators
        )

    def _covers_step(self, step: Step, patterns: Sequence[str]) -> bool:
        files = [file for file in files_used(step) if file.use != "sweep"]
        if step.hides or not all(self._covers_file(file) for file in files if file.is_redirection):
            return False
        if _evaluates_an_argument(step):
            return False
        named = [file for file in files if not file.is_redirection]
        for pattern in patterns:
            fits = command_fits(pattern, step) and all(names_word(pattern, word) for word in escapes(step))
            if fits and all(self._covers_file(file, pattern) for file in named):
                further = [*patterns, *past_wrapper(pattern, step)] if step.inner else ()
                if all(self._covers_step(inner, further) for inner in step.inner):
                    return True
        return self._needs_no_rule(step) and all(self._covers_step(inner, patterns) for inner in step.inner)

    def _needs_no_rule(self, step: Step) -> bool:
        if not all(is_harmless_variable(name, is_exported=bool(step.words)) for name in step.assigned):
            return False
        if not step.words or _is_inert(step):
            return True
        name, arguments = step.words[0].text, step.words[1:]
        if name in MOVES:
            targets = [FileUse("read", word, step.folder) for word in arguments]
            return (
                name != "popd"
                and len(targets) == 1
                and arguments[0].text[:1] not in "-+"
                and self._is_inside(targets[0])
            )
        if not (step.inner and name in _HARMLESS_OPTIONS):
            return False
        own = own_arguments(WRAPPERS[name], arguments)
        return all(option in _HARMLESS_OPTIONS[name].split() for option, _ in own.options)

    def _is_inside(self, file: FileUse) -> bool:
        path = _real_path(file)
        return path is not None and any(map(path.is_relative_to, self._places.work_folders))

    def _covers_file(self, file: FileUse, pattern: str = "") -> bool:
        """A command's own rule covers the project's files and those that it names, but no redirection."""
        if file.word.text in _DEVICES and file.use != "remove":
            return True
        if (path := _real_path(file)) is None:
            return False
        if file.use != "read" and self._is_protected(path, file.use == "remove"):
            return False
        if self._is_inside(file) and (file.use == "read" or not file.is_redirection):
            return True
        if spells_out(pattern, file.word.text, self._places.home):
            return True
        return self.covers(ToolCall(READ if file.use == "read" else WRITE, {"file_path": str(path)}))


def _parsed(text: str) -> Rule | None:
    """A rule that does not parse allows nothing. Whoever loaded it has said so."""
    try:
        return parse_rule(text)
    except InvalidHookError:
        return None


def _is_about(rule: Rule, call: ToolCall) -> bool:
    return rule.names(call, own_names=True) or rule.also_covers(call)


def _is_inert(step: Step) -> bool:
    name, *arguments = (word.text for word in step.words)
    if name == "cat":  # as in `git commit -m "$(cat <<END ...)"`
        return not arguments and any(each.text is not None for each in step.redirections)
    if name == "export":
        return bool(arguments) and all(text.partition("=")[0] in step.assigned for text in arguments)
    return bool(_INERT.fullmatch(" ".join([name, *arguments])))


def _is_exact(pattern: str) -> bool:
    return not re.search(r"(?<!\\)\*", pattern)


def _real_path(file: FileUse) -> Path | None:
    """None if the line does not tell."""
    if file.word.text.startswith("~"):  # `~root` or `~-`
        return None
    start = Path("/") if file.word.text.startswith("/") else file.folder
    try:
        return Path(os.path.realpath(start / file.word.text)) if start and file.word.known else None
    except ValueError:
        return None


def _evaluates_an_argument(step: Step) -> bool:
    if step.program not in _EVALUATE_NAMES:
        return False
    texts = [word.text for word in step.words[1:]]
    names_a_variable = step.program not in ("test", "[", "printf") or any(t.startswith("-v") for t in texts)
    return names_a_variable and not all(word.known and "[" not in word.text for word in step.words[1:])
