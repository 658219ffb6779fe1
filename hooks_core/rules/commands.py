"""What a shell line runs and which files it uses, as far as its text shows."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from hooks_core.rules.wildcards import wildcard_matches
from hooks_core.shell import parse_as_written, parse_commands
from hooks_core.shell.wrappers import CommandTree, Words, command_tree

_SCRIPTED_READERS = {"awk", "grep", "jq", "rg", "sed"}
_READERS = {"base64", "cat", "cp", "cut", "diff", "head", "less", "ls", "more", "mv", "nl", "od", "sort"}
_READERS |= {"source", ".", "stat", "strings", "tac", "tail", "uniq", "wc", "xxd"}
_WRITERS = {"mkdir", "mv", "rm", "rmdir", "tee", "touch", "truncate"}


@dataclass(frozen=True, slots=True)
class LineEffects:
    line: str
    """The whole line, if a pattern with a pipe or a redirection may be tried on it."""
    commands: list[Words]
    """Each command, and each command that one of them wraps."""
    parsed: bool

    @property
    def hides_a_program(self) -> bool:
        """Whether a variable or a substitution names a program, which could then be any."""
        return any(re.search("[$`]", _program(words)) for words in self.commands)

    def matches(self, pattern: str) -> bool:
        texts = [" ".join(words) for words in self.commands]
        if re.search("[|;&<>]", pattern):
            texts.append(self.line)
        return any(wildcard_matches(spelling, text) for spelling in _spellings(pattern) for text in texts)


@lru_cache(maxsize=8)
def read_line(line: str, *, deep: bool) -> LineEffects:
    """With `deep`, `/bin/rm` is also `rm`, and what `bash -c`, `eval` and `find -exec` run is read too."""
    parsed = parse_commands(line)
    rough = (part.split() for part in re.split(r"[\n;|&()`]", line))
    trees = (command_tree(words) for words in (rough if parsed is None else parsed) if words)
    commands = [words for tree in trees for words in _layers(tree, deep)]
    return LineEffects(" ".join(line.split()) if deep else "", commands, parsed is not None)


def files_used(line: str, *, written: bool) -> list[str]:
    """The files that the line's redirections and well-known commands read, or write."""
    pick = _files_written if written else _files_read
    named = [name for words in read_line(line, deep=True).commands for name in pick(words)]
    redirected = parse_as_written(line)
    return [*named, *(redirected.outputs if written else redirected.inputs)]


@lru_cache(maxsize=1024)
def _spellings(pattern: str) -> set[str]:
    """`git:*` is `git *`, which also fits a bare `git`. Commands are compared without their quotes."""
    spellings = {pattern.removesuffix(":*") + " *" if pattern.endswith(":*") else pattern}
    if re.search("['\"]", pattern):
        try:
            spellings |= {" ".join(shlex.split(spelling)) for spelling in spellings}
        except ValueError:
            spellings |= {re.sub("['\"]", "", spelling) for spelling in spellings}
    return spellings | {spelling.removesuffix(" *") for spelling in spellings}


def _program(words: Words) -> str:
    return words[0].rpartition("/")[2]


def _layers(tree: CommandTree, deep: bool) -> Iterator[Words]:
    parts = [*tree["wrappers"], tree["words"]]
    for start in range(len(parts)):
        yield (words := list(chain(*parts[start:])))
        if deep and "/" in words[0]:
            yield [_program(words), *words[1:]]
    for inner in (deep and tree["runs"]) or ():
        yield from _layers(inner, deep)


def _operands(words: Words) -> Words:
    return [word for word in words[1:] if word and not word.startswith("-")]


def _files_read(words: Words) -> Words:
    if words[0] in _SCRIPTED_READERS:
        return _operands(words)[1:]
    return _operands(words) if words[0] in _READERS else []


def _files_written(words: Words) -> Words:
    if words[0] == "sed" and any(re.match("-[A-Za-z]*i|--in-place", word) for word in words):
        return _operands(words)[1:]
    if words[0] == "cp":
        return _operands(words)[-1:]
    return _operands(words) if words[0] in _WRITERS else []
