"""Commands that cannot start, and guards that cannot block."""

import os
import re
import shutil
from collections.abc import Iterator

from hooks_core.dialects import dialect_named
from hooks_core.domain.events import EventName
from hooks_core.domain.hook import Hook, Launch
from hooks_core.shell import GIT_ROOT, Command, Line, Word, parse_line
from hooks_core.shell.scripts import Script, scripts_of
from hooks_core.support.places import Places
from hooks_core.support.text import one_line
from hooks_core.workbench.checks.alternatives import has_alternative
from hooks_core.workbench.checks.script_files import missing_script, script_faults, syntax_error

_BUILTINS = frozenset(
    """. : [ alias break builtin cd command continue declare echo eval exec exit export false getopts hash
    kill let local mapfile popd printf pushd pwd read readarray readonly return set shift shopt source test
    time trap true type typeset ulimit umask unset wait disown bg caller compgen dirs enable fg help jobs
    times""".split()
)
_LOOKUPS = ("command", "which", "type", "hash")
# A line that first looks whether something is there expects it to be missing at times.
_TESTS_A_FILE = re.compile(r"(\[|\btest)\s+(!\s+)?-[efxrsd]\s")
_MOVES = re.compile(r"\b(cd|pushd)\s+\S*[$`]")
_ADDS_PROGRAMS = re.compile(r"\bPATH=|(^|[;&|(]\s*)(source|\.|eval)\s|\(\)\s*\{|\bfunction\s")
_EXITS_2 = re.compile(r"\bexit\s+2\b")
_EXITS_1 = re.compile(r"(^|&&|\bthen\b)[^|]*\bexit\s+1\b")
_BLOCKS = re.compile(rf"{_EXITS_2.pattern}|deny|\bblock\\?[\"']")


def faults(hook: Hook, places: Places) -> Iterator[str]:
    if (launch := hook.launch) is None or hook.function:
        return
    if hook.args is None and not launch.is_single and (error := syntax_error("-c", launch.argv[-1])):
        yield f"The command is not valid shell: {error}"
        return
    inherited = dialect_named(hook.dialect).inherited_variables(places)
    variables = {**inherited, **launch.variables, "PWD": str(launch.folder), GIT_ROOT: str(places.root)}
    if hook.args is None:
        line = parse_line(launch.argv[-1], variables)
    else:
        line = Line((Command(tuple(map(Word, launch.argv))),))
    first_words = [command.words[0] for command in line.commands]
    for script in scripts_of(line.commands, launch.folder, variables):
        if not script.is_on_path and os.path.exists(script.path):
            yield from script_faults(script, hook, places, variables.get("PATH"))
        elif _may_be_missing(script, hook, line):
            continue
        elif not script.is_on_path:
            yield missing_script(script, hook, places)
        elif any(script.word is word for word in first_words):  # npx and its like have their own lookup
            yield from _lookup_faults(script.word.text, hook, launch, variables.get("PATH"))
    yield from _blocking_faults(hook, launch)


def _may_be_missing(script: Script, hook: Hook, line: Line) -> bool:
    name = script.word.text
    # `go run ./...` and `./*.sh` are patterns, and a variable's value is not known.
    if re.search(r"[$*?\[]|\.\.\.$", name):
        return True
    if hook.args is not None:
        return False
    if hook.launch and has_alternative(script, hook.launch.argv[-1], line):
        return True
    lookups = [command.words for command in line.commands if command.words[0].text in _LOOKUPS]
    if script.is_on_path:
        return bool(lookups or _TESTS_A_FILE.search(hook.command) or _ADDS_PROGRAMS.search(hook.command))
    named = [*line.outputs, *(word.text for words in lookups for word in words)]
    return bool(_TESTS_A_FILE.search(hook.command) or _MOVES.search(hook.command)) or script.path in (
        script.folder / other for other in named
    )


def _lookup_faults(name: str, hook: Hook, launch: Launch, search: str | None) -> Iterator[str]:
    if (hook.args is None and name in _BUILTINS) or shutil.which(name, path=search):
        return
    if " " in name and hook.args is not None:
        fix = 'With "args", "command" is the program alone: move its arguments into "args".'
    elif os.path.isfile(launch.folder / name):
        fix = f"Write ./{name}."
    elif name == "python":
        fix = "Write python3."
    else:
        fix = "Install it, or give its path."
    yield f"The program {one_line(name)} is not on PATH. {fix}"


def _blocking_faults(hook: Hook, launch: Launch) -> Iterator[str]:
    if hook.event != EventName.PRE_TOOL_USE or launch.scripts:
        return
    if hook.in_background:
        if _EXITS_2.search(hook.command) and not hook.action.get("asyncRewake"):
            yield 'Its exit 2 blocks nothing, since the call does not wait for it. Remove "async".'
    elif hook.on_failure == "continue" and _EXITS_1.search(hook.command) and not _BLOCKS.search(hook.command):
        yield "exit 1 is a failure, which lets the call go on. To block it, exit 2."
