"""Whether a command has the options that a guard's pattern names, in any order and spelling."""

import re
from collections.abc import Sequence
from itertools import takewhile

from hooks_core.rules.wildcards import wildcard_matches
from hooks_core.shell.line import Word
from hooks_core.shell.programs.options import Arguments, read_arguments
from hooks_core.shell.programs.wrappers import WRAPPERS, own_arguments

# For the commands that guards are most often about, the spellings of each option.
_SYNONYMS = {
    "rm": ("-r -R --recursive", "-f --force"),
    "chmod": ("-R --recursive",),
    "chown": ("-R --recursive",),
    "git push": ("-f --force", "-d --delete"),
    "git reset": ("--hard",),
    "git clean": ("-f --force",),
    "git commit": ("-n --no-verify", "-a --all", "--amend"),
    "git add": ("-A --all", "-f --force"),
    "git branch": ("-d --delete", "-f --force"),
    "git checkout": ("-f --force",),
    "sed": ("-i --in-place",),
    "curl": ("-X --request", "-d --data", "-k --insecure", "-T --upload-file", "-F --form"),
    "node": ("-e --eval", "-p --print"),
    "npm install": ("-g --global",),
}
_VALUED = {
    "git commit": "-m -F -c -C --message --file",
    "git push": "-o",
    "git clean": "-e --exclude",
    "git checkout": "-b -B",
    "sed": "-e -f",
    "curl": "-X -d -F -H -T -o -u --request",
}
# The option that others amount to together.
_IMPLIED = {"git push": ({"--mirror"}, "--force"), "git branch": ({"-d", "-f"}, "-D")}
# Their own options end at the script. Those listed take a value.
_INTERPRETERS = {
    "python": "-c -m -W -X",
    "node": "-e -p -r --eval --print --require --import --loader --env-file --input-type",
    "ruby": "-e -I -r",
    "perl": "-e -E -I -M",
    "php": "-r -d -c",
}
_REFSPEC_MARKS = {"+": "--force", ":": "--delete"}
_OPTION = re.compile(r"--?\w[\w-]*\*?")


def has_arguments(command: str, wanted: list[str], arguments: list[str]) -> bool:
    """For a pattern with options: `--force *` wherever it stands, and `-rf /*` as `-f -r build /etc`."""
    options = [word for word in wanted if word.startswith("-")]
    # With only options and no star, a pattern is about that very command.
    is_exact = options == wanted and "*" not in "".join(wanted)
    if is_exact or not options or not all(map(_OPTION.fullmatch, options)):
        return False
    given, operands = _options_and_operands(command, arguments)
    if own := interpreter_options(command, arguments):
        # In `python a.py -c x` the option is the script's.
        first = _in_every_spelling(command, {name for name, _ in own.options})
        if not all(_is_given(option, first, command) for option in takewhile(_OPTION.fullmatch, wanted)):
            return False
        given, operands = given | first, [*(value.text for _, value in own.options if value), *operands]
    remaining = iter(operands)
    return all(_is_given(option, given, command) for option in options) and all(
        any(wildcard_matches(word, operand) for operand in remaining)
        for word in wanted
        if word not in (*options, "*")
    )


def interpreter_options(program: str, arguments: Sequence[str]) -> Arguments | None:
    """The options before the script or command that it runs; None if it is not a program of that kind."""
    words, name = [*map(Word, arguments)], program.rstrip("0123456789.")
    if name in WRAPPERS and WRAPPERS[name].runs in ("command", "script") and not WRAPPERS[name].line:
        return own_arguments(WRAPPERS[name], words)
    if name not in _INTERPRETERS:
        return None
    own = read_arguments(words, _INTERPRETERS[name])
    ends = (n for n, (option, _) in enumerate(own.options, 1) if name == "python" and option in ("-c", "-m"))
    return Arguments(own.options[: next(ends, None)], own.operands)


def _options_and_operands(command: str, arguments: list[str]) -> tuple[set[str], list[str]]:
    """The options in every spelling, with clusters such as `-rf` also taken apart."""
    own = read_arguments([*map(Word, arguments)], _VALUED.get(command, ""), mixed=True)
    given, operands = {name for name, _ in own.options}, [word.text for word in own.operands]
    if command not in _SYNONYMS:  # its `-name` may be one option
        written = {word for word in takewhile("--".__ne__, arguments) if word.startswith("-")}
        written |= {word.removesuffix("=true") for word in written}
        clusters = (word[1:] for word in written if re.fullmatch(r"-[A-Za-z]{2,4}", word))
        return written | {f"-{letter}" for cluster in clusters for letter in cluster}, operands
    if command == "git push":
        given |= {_REFSPEC_MARKS[text[0]] for text in operands if text[1:] and text[0] in _REFSPEC_MARKS}
    # A pattern may name an option's value before or after the operands.
    values = [value.text for _, value in own.options if value]
    return _in_every_spelling(command, given), [*values, *operands, *values]


def _in_every_spelling(command: str, given: set[str]) -> set[str]:
    for names in map(str.split, _SYNONYMS.get(command, ())):
        if any(name.startswith(option) for name in names for option in given):  # `--rec` is `--recursive`
            given |= set(names)
    if (implied := _IMPLIED.get(command)) and given >= implied[0] and implied[1] not in given:
        return _in_every_spelling(command, {*given, implied[1]})
    return given


def _is_given(option: str, given: set[str], command: str) -> bool:
    if any(wildcard_matches(option, word) for word in given):
        return True
    letters = option[1:].removesuffix("*")
    is_cluster = letters.isalpha() and (len(letters) <= 3 or command in _SYNONYMS)
    return is_cluster and given.issuperset(f"-{letter}" for letter in letters)
