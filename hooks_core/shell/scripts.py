"""Which files a command runs: its program, or the script that it hands to an interpreter."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hooks_core.shell import Command, Word, parse_line
from hooks_core.shell.programs.wrappers import MAX_DEPTH, SHELLS, WRAPPERS, Wrapped, program_name, unwrap
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import is_path

# Interpreter: (options that take a value, options after which the code is on the line itself).
_NODE = ("-r --require --import --loader --preload --env-file -c --config", "-e --eval -p --print")
_INTERPRETERS = {
    name: (frozenset(takes_value.split()), frozenset(inline.split()))
    for names, (takes_value, inline) in {
        **{name: (f"{shell.valued} +o +O", "") for name, shell in SHELLS.items()},
        "python pypy": ("-W -X", "-c"),
        "node nodejs tsx ts-node bun deno zx": (_NODE[0], f"{_NODE[1]} eval"),
        "ruby perl lua luajit Rscript julia osascript": ("-I -r -l", "-e -E"),
        "php": ("-d -c", "-r"),
        "pwsh powershell": ("-ExecutionPolicy", "-c -Command"),
        "source . elixir swift java groovy bb nu tclsh": ("", "-c -e"),
    }.items()
    for name in names.split()
}
# These also take a verb or a task's name where a script would be: `bun run lint`, `deno test`.
_WITH_TASKS = frozenset({"bun", "deno", "swift", "java"})
# What an interpreter adds to the name of a module or a folder.
_ENDINGS = dict.fromkeys(("python", "pypy"), ("/__main__.py",)) | dict.fromkeys(
    ("node", "nodejs", "tsx", "ts-node"), (".js", ".ts", "/index.js", "/index.ts")
)
_WITH_SCRIPT_OPTION = frozenset({"awk", "gawk", "sed", "jq"})
_SCRIPT_NAME = lazy_pattern(r"[^@-].*\.(py|pyw|js|mjs|cjs|ts|go|rb|sh)")


@lazy_dataclass(frozen=True)
class Script:
    word: Word
    """The word that names it; its span is empty if it is not a word of the line itself."""
    folder: Path
    """The working folder at that point of the line."""
    is_program: bool = False
    is_module: bool = False
    """It is what `python -m` would find in the working folder, and not the project's tests."""

    @property
    def path(self) -> Path:
        return self.folder / self.word.text

    @property
    def is_on_path(self) -> bool:
        """A program's bare name, which the shell looks up."""
        return self.is_program and "/" not in self.word.text


def scripts_of(
    commands: Sequence[Command], folder: Path, variables: Mapping[str, str], depth: int = 0
) -> Iterator[Script]:
    """Each program and script in the commands, as far as the line itself tells."""
    returns: list[tuple[int, Path]] = []
    for command in commands:
        while returns and command.words and returns[-1][0] <= command.words[0].span[0]:
            _, folder = returns.pop()
        words = [word for word in command.words if word.text not in ("--", "-P")]
        if len(words) == 2 and words[0].text in ("cd", "pushd") and words[1].known and is_path(words[1].text):
            if command.subshell_end:
                returns.append((command.subshell_end, folder))
            folder = Path(os.path.normpath(folder / words[1].text))
        elif depth < MAX_DEPTH:
            for script in _run_by(command, folder, variables, depth):
                if script.word.known and is_path(script.word.text):
                    yield script


def _run_by(
    command: Command, folder: Path, variables: Mapping[str, str], depth: int, *, may_be_package: bool = False
) -> Iterator[Script]:
    if not command.words or depth >= MAX_DEPTH:
        return
    program, *words = command.words
    if may_be_package and _SCRIPT_NAME.fullmatch(program.text):
        yield Script(program, folder)
    elif not may_be_package or _is_file_name(program.text, folder):
        yield Script(program, folder, is_program=True)
    name = plain_name(program)
    for wrapped in (inner := unwrap(name, words) or _run_without_verb(name, words)):
        there = folder
        for moved in wrapped.folders:
            there = Path(os.path.normpath(there / moved.text)) if is_path(moved.text) else there
        if wrapped.line:
            found = scripts_of(parse_line(wrapped.line.text, variables).commands, there, variables, depth + 1)
            yield from (replace(script, word=Word(script.word.text)) for script in found)
        else:
            tail, is_package = replace(command, words=wrapped.words), WRAPPERS[name].runs == "package"
            yield from _run_by(tail, there, variables, depth + 1, may_be_package=is_package)
    if any(wrapped.line or wrapped.words for wrapped in inner):
        return
    if program.known or name in _INTERPRETERS:
        yield from _handed_to(name, words, command.stdin, folder)
    else:  # such as `$(which node) guard.js`
        yield from [Script(word, folder) for word in words if _SCRIPT_NAME.fullmatch(word.text)][:1]


def plain_name(program: Word) -> str:
    """`/usr/bin/python3.12` is `python`."""
    return re.sub(r"(?<=[a-z])[\d.]+$", "", program_name(program))


def _run_without_verb(name: str, words: list[Word]) -> list[Wrapped]:
    """`pnpm tsx a.ts` and `yarn run node a.js` may be a task or a program, so a script after them counts."""
    if not ((wrapper := WRAPPERS.get(name)) and wrapper.verbs):
        return []
    rest = [word for word in words if word.text != "run"]
    return unwrap(name, [Word(wrapper.verbs.split()[0]), *rest])


def _is_file_name(text: str, folder: Path) -> bool:
    return "/" in text and not text.endswith("...") and (text[0] in "./" or os.path.isfile(folder / text))


def _handed_to(name: str, words: list[Word], stdin: Word | None, folder: Path) -> Iterator[Script]:
    texts = [word.text for word in words]
    if name in _WITH_SCRIPT_OPTION and "-f" in texts[:-1]:
        yield Script(words[texts.index("-f") + 1], folder)
    if name not in _INTERPRETERS:
        return
    options, operand = _split_options(name, words)
    if name in ("python", "pypy") and operand and "-m" in options:
        modules = _completed(operand.text.replace(".", "/"), (".py", "/__main__.py"), folder)
        yield from (replace(script, is_module=not operand.text.startswith("test")) for script in modules)
    elif not _is_inline(name, options) and (source := operand or stdin):
        endings = () if os.path.isfile(folder / source.text) else _ENDINGS.get(name, ())
        if completed := _completed(source.text, endings, folder):
            yield from completed
        elif name not in _WITH_TASKS or re.search(r"\.\w+$", source.text):
            yield Script(source, folder)


def _completed(name: str, endings: tuple[str, ...], folder: Path) -> list[Script]:
    paths = (os.path.normpath(f"{folder / name}{ending}") for ending in endings)
    return [Script(Word(path), folder) for path in paths if os.path.isfile(path)]


def _split_options(name: str, words: list[Word]) -> tuple[list[str], Word | None]:
    """An interpreter's options, and the first word after them."""
    takes_value, inline = _INTERPRETERS[name]
    options: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word.text == "-" or (name in SHELLS and word.text == "-s"):
            break  # the script is on stdin, and the rest are its arguments
        is_verb = name in _WITH_TASKS and (word.text == "run" or word.text in inline)
        if not (word.text.startswith(("-", "+")) or is_verb):
            return options, word
        options.append(word.text)
        if word.text in takes_value or (name in SHELLS and re.fullmatch(r"-[a-z]+o", word.text)):
            next(remaining, None)
    return options, None


def _is_inline(name: str, options: list[str]) -> bool:
    inline = _INTERPRETERS[name][1]
    # Short options cluster: `perl -ne`, `python -uc`.
    return any(
        option in inline or (re.fullmatch(r"-[a-zBEIOPS\d]{2,4}", option) and f"-{option[-1]}" in inline)
        for option in options
    )
