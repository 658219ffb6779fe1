"""Which files a command runs: its program, or the script that it hands to an interpreter."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from hooks_core.shell import Command, Word, parse_line
from hooks_core.shell.wrappers import FOLDER_OPTIONS, WRAPPERS, unwrap
from hooks_core.support.text import is_path

_MAX_NESTING = 5
_WRAPPERS = {name: wrapper for name, wrapper in WRAPPERS.items() if wrapper.in_trust}
_SHELLS = {name: wrapper for name, wrapper in _WRAPPERS.items() if wrapper.runs == "script"}
# Interpreter: (options that take a value, options after which the code is on the line itself).
_NODE = ("-r --require --import --loader --preload --env-file -c --config", "-e --eval -p --print")
_INTERPRETERS = {
    name: (frozenset(takes_value.split()), frozenset(inline.split()))
    for names, (takes_value, inline) in {
        **{name: (shell.valued, "") for name, shell in _SHELLS.items()},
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
_SCRIPT_NAME = re.compile(r"[^@-].*\.(py|pyw|js|mjs|cjs|ts|go|rb|sh)")


@dataclass(frozen=True, slots=True)
class Script:
    word: Word
    """The word that names it; its span is empty if it is not a word of the line itself."""
    folder: Path
    """The working folder at that point of the line."""
    is_program: bool = False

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
        elif depth < _MAX_NESTING:
            for script in _run_by(command, folder, variables, depth):
                if script.word.known and is_path(script.word.text):
                    yield script


def _run_by(command: Command, folder: Path, variables: Mapping[str, str], depth: int) -> Iterator[Script]:
    words, may_be_package = list(command.words), False
    while words:
        program = words.pop(0)
        if may_be_package and _SCRIPT_NAME.fullmatch(program.text):
            yield Script(program, folder)
        elif not may_be_package or _is_file_name(program.text, folder):
            yield Script(program, folder, is_program=True)
        name = re.sub(r"(?<=[a-z])[\d.]+$", "", program.text.rpartition("/")[2])
        if (wrapper := _WRAPPERS.get(name)) and name not in _SHELLS:
            texts = [word.text for word in words]
            own = len(words) - sum(map(len, unwrap(wrapper, texts, for_trust=True) or []))
            words, folder = words[own:], _folder_after(texts[:own], folder)
            may_be_package = wrapper.runs == "package"
        elif program.known or name in _INTERPRETERS:
            yield from _handed_to(name, words, command.stdin, folder, variables, depth)
            return
        else:  # such as `$(which node) guard.js`
            yield from [Script(word, folder) for word in words if _SCRIPT_NAME.fullmatch(word.text)][:1]
            return


def _is_file_name(text: str, folder: Path) -> bool:
    return "/" in text and not text.endswith("...") and (text[0] in "./" or os.path.isfile(folder / text))


def _folder_after(options: list[str], folder: Path) -> Path:
    """Where a wrapper with these options runs its command."""
    for word, following in pairwise([*options, ""]):
        option, equals, value = word.partition("=")
        if option in FOLDER_OPTIONS and is_path(path := value if equals else following):
            folder = Path(os.path.normpath(folder / path))
    return folder


def _handed_to(
    name: str, words: list[Word], stdin: Word | None, folder: Path, variables: Mapping[str, str], depth: int
) -> Iterator[Script]:
    texts = [word.text for word in words]
    if name in _WITH_SCRIPT_OPTION and "-f" in texts[:-1]:
        yield Script(words[texts.index("-f") + 1], folder)
    if name not in _INTERPRETERS:
        return
    options, operand = _split_options(name, words)
    if name in _SHELLS and operand and any(re.fullmatch(r"-[a-z]*c[a-z]*", option) for option in options):
        inner = parse_line(operand.text, variables).commands
        for script in scripts_of(inner, folder, variables, depth + 1):
            yield Script(Word(script.word.text), script.folder, script.is_program)
    elif name in ("python", "pypy") and operand and "-m" in options:
        yield from _completed(operand.text.replace(".", "/"), (".py", "/__main__.py"), folder)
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
        if word.text == "-" or (name in _SHELLS and word.text == "-s"):
            break  # the script is on stdin, and the rest are its arguments
        is_verb = name in _WITH_TASKS and (word.text == "run" or word.text in inline)
        if not (word.text.startswith(("-", "+")) or is_verb):
            return options, word
        options.append(word.text)
        if word.text in takes_value or (name in _SHELLS and re.fullmatch(r"-[a-z]+o", word.text)):
            next(remaining, None)
    return options, None


def _is_inline(name: str, options: list[str]) -> bool:
    inline = _INTERPRETERS[name][1]
    # Short options cluster: `perl -ne`, `python -uc`.
    return any(
        option in inline or (re.fullmatch(r"-[a-z\d]{2,4}", option) and f"-{option[-1]}" in inline)
        for option in options
    )
