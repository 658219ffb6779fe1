"""The body of a command or skill: text with placeholders, and shell lines."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from hooks_core.domain.definition import Definition
from hooks_core.support.lazy_pattern import lazy_pattern

# The last branch passes over a code span, in which a `!` is only text.
_SHELL = lazy_pattern(r"```![ \t]*\n?(?P<block>(?s:.*?))\n?```|(?<!\S)!`(?P<line>[^`]+)`|`[^`\n]+`")
_GEMINI_SHELL = lazy_pattern(r"!\{(?P<line>(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_GEMINI_FILE = lazy_pattern(r"@\{([^{}\n]+)\}")
_GEMINI_ARGUMENTS = "{{args}}"
_VARIABLE = r"\{(?P<variable>\w+)\}"
"""What follows the `$`."""


class Piece(NamedTuple):
    text: str
    is_shell: bool = False


def pieces_of(definition: Definition) -> list[Piece]:
    """Shell lines are found before arguments are filled in, so that an argument never makes one."""
    body, pieces, end = definition.body, [], 0
    if definition.dialect == "codex":  # it has no shell lines, so "!`" there is prose
        return [Piece(body)]
    for found in (_GEMINI_SHELL if _is_gemini(definition) else _SHELL).finditer(body):
        if found.lastgroup:
            pieces += [Piece(body[end : found.start()]), Piece(found[found.lastgroup].strip(), is_shell=True)]
            end = found.end()
    return [piece for piece in (*pieces, Piece(body[end:])) if piece.text]


def shell_lines(definition: Definition) -> list[str]:
    has_any = definition.kind != "agent" and "!" in definition.body
    return [piece.text for piece in pieces_of(definition) if piece.is_shell] if has_any else []


def variables_of(definition: Definition) -> dict[str, str]:
    """What `${NAME}` may name before there is a chat."""
    names = {"PROJECT_DIR": definition.folder}
    if definition.kind == "skill":
        names["SKILL_DIR"] = definition.path.parent
    return {f"{tool}_{name}": str(path) for tool in ("CLAUDE", "MATCHA") for name, path in names.items()}


def fill(definition: Definition, arguments: str, variables: Mapping[str, str]) -> list[Piece]:
    """The body with its placeholders filled. Arguments that it has no place for are added at the end."""
    filler = _Filler(definition, arguments, variables)
    pieces = [Piece(filler.fill(piece), piece.is_shell) for piece in pieces_of(definition)]
    unplaced = arguments and not filler.has_placed
    return [*pieces, Piece(f"\n\nARGUMENTS: {arguments}")] if unplaced else pieces


def allow_rules(definition: Definition) -> tuple[str, ...]:
    """Its `allowed-tools`, which may name its scripts by the same variables as its text does."""
    variables = variables_of(definition) | (definition.plugin.variables if definition.plugin else {})

    def value(found: re.Match[str]) -> str:
        if found["variable"] not in variables:
            return found[0]
        before, text = found.string[: found.start()], variables[found["variable"]]
        is_bare_word = before.startswith("Bash") and not (before.count('"') % 2 or before.count("'") % 2)
        return shlex.quote(text) if is_bare_word else text  # a folder may have a space in its name

    return tuple(re.sub(rf"\${_VARIABLE}", value, rule) for rule in definition.allowed_tools)


def _is_gemini(definition: Definition) -> bool:
    return definition.kind == "command" and definition.path.suffix == ".toml"


def _placeholders(names: tuple[str, ...]) -> re.Pattern[str]:
    """Only an ASCII letter goes on a word: Chinese and Japanese put no space after one."""
    words = "|".join([r"\d{1,9}", *map(re.escape, sorted(names, key=len, reverse=True))])
    argument = rf"ARGUMENTS\[(?P<index>\d{{1,9}})\]|(?P<word>{words})(?!\w)|ARGUMENTS"
    return re.compile(rf"(?P<escape>\\)?\$(?:{_VARIABLE}|{argument})", re.ASCII)


class _Filler:
    def __init__(self, definition: Definition, arguments: str, variables: Mapping[str, str]) -> None:
        self._definition, self._arguments, self._variables = definition, arguments, variables
        self.has_placed = False
        try:
            self._words = shlex.split(arguments)
        except ValueError:  # an apostrophe in prose
            self._words = arguments.split()

    def fill(self, piece: Piece) -> str:
        plugin = self._definition.plugin
        text = plugin.fill(piece.text) if plugin else piece.text
        if not _is_gemini(self._definition):
            return _placeholders(self._definition.argument_names).sub(self._value, text)
        self.has_placed |= _GEMINI_ARGUMENTS in text
        if piece.is_shell:
            return text.replace(_GEMINI_ARGUMENTS, shlex.quote(self._arguments))
        return _GEMINI_FILE.sub(r'@"\1"', text).replace(_GEMINI_ARGUMENTS, self._arguments)

    def _value(self, found: re.Match[str]) -> str:
        if found["variable"]:
            return found[0] if found["escape"] else self._variables.get(found["variable"], found[0])
        word, names = found["index"] or found["word"], self._definition.argument_names
        if found["escape"]:
            return found[0][1:]
        if not word:
            value = self._arguments
        elif (index := names.index(word) if word in names else int(word)) < len(self._words):
            value = self._words[index]
        elif word not in names:
            return found[0]
        else:
            value = ""
        self.has_placed = True
        return value
