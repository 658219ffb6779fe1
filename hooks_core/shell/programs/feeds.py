"""The words that `xargs`, `parallel` and `find -exec` add to a command, as far as the line tells."""

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise, takewhile

from hooks_core.shell.line import Word
from hooks_core.shell.programs.options import read_arguments
from hooks_core.shell.programs.wrappers import WRAPPERS, own_arguments, program_name

FED = Word("{}", known=False)
"""Stands for the words that cannot be told."""
_FILTERS = ("sort", "uniq", "head", "tail", "grep", "tee")
_LISTS_FILES = "-l -L --files-with-matches --files-without-match"


def printed(words: Sequence[Word], given: str | None) -> str | None:
    """Roughly what a command prints, for the few that spell it out. `given` is its input."""
    name, arguments = program_name(words[0]) if words else "", words[1:]
    if name == "find":
        return "\n".join(found_paths(arguments))
    if name in ("grep", "rg") and (own := read_arguments(arguments, "", mixed=True)).has(_LISTS_FILES):
        return "\n".join(word.text for word in own.operands[1:])
    operands = [word.text for word in read_arguments(arguments, "").operands]
    if name == "git" and operands[:1] == ["ls-files"]:
        return "\n".join(operand for operand in operands[1:] if not operand.startswith("-"))
    if name == "printf" and operands:
        text = "\n".join(operands[1:]) if "%" in operands[0] else operands[0]
        return re.sub(r"\\[n0]", "\n", text)
    if name in ("echo", "ls"):
        return " ".join(operands)
    return given if name in _FILTERS or (name, operands) == ("cat", []) else None


def found_paths(arguments: Sequence[Word]) -> list[str]:
    """Paths that stand for what `find` finds: each folder that it starts from, with each name it asks for."""
    texts = list(dropwhile(lambda text: text in ("-H", "-L", "-P"), (word.text for word in arguments)))
    starts = list(takewhile(lambda text: not re.match(r"[-(!]", text), texts)) or ["."]
    tests = [
        pair
        for before, pair in zip(["", *texts], pairwise(texts), strict=False)
        if before not in ("!", "-not")
    ]
    names = [name for test, name in tests if test in ("-name", "-iname") and "-prune" not in texts]
    return [f"{start}/{name}" for start in starts for name in names] or starts


def fed_words(outer: Sequence[Word], inner: Sequence[Word], given: str | None) -> list[list[Word]]:
    """Each way in which the wrapper `outer` may run the words `inner`."""
    name, arguments = program_name(outer[0]), outer[1:]
    mark = "{}"
    if WRAPPERS[name].runs == "actions":
        values = found_paths(arguments)
    elif name == "parallel" or name.endswith("xargs"):
        listed = [word.text for word in dropwhile(lambda word: word.text != ":::", arguments)][1:]
        marks = own_arguments(WRAPPERS[name], arguments).values("-I -J --replace")
        mark = marks[-1].text if marks else mark
        lines = (given or "").splitlines() if marks else []
        values = listed or list(dict.fromkeys([*(given or "").split(), *lines]))
    else:
        return [list(inner)]
    if not any(mark in word.text for word in inner):
        appended = [] if WRAPPERS[name].runs == "actions" else [[*map(Word, values)], [FED]]
        return [[*inner, *words] for words in appended] or [list(inner)]
    unknown = [Word(word.text, known=False) if mark in word.text else word for word in inner]
    return [
        *([Word(word.text.replace(mark, value), word.known) for word in inner] for value in values),
        unknown,
    ]
