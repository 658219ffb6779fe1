"""Whether a command has the options that a guard's pattern names, in any order and spelling."""

import re
from itertools import takewhile

from hooks_core.rules.wildcards import wildcard_matches
from hooks_core.shell.line import Word
from hooks_core.shell.programs.options import read_arguments

# For the commands that guards are most often about, the spellings of each option.
_SYNONYMS = {
    "rm": ("-r -R --recursive", "-f --force"),
    "chmod": ("-R --recursive",),
    "chown": ("-R --recursive",),
    "git push": ("-f --force", "-d --delete"),
    "git reset": ("--hard",),
    "git clean": ("-f --force",),
    "git commit": ("-n --no-verify",),
    "npm install": ("-g --global",),
}
_VALUED = {"git commit": "-m -F -c -C --message --file", "git push": "-o", "git clean": "-e --exclude"}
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
    remaining = iter(operands)
    return all(_is_given(option, given, command) for option in options) and all(
        any(wildcard_matches(word, operand) for operand in remaining)
        for word in wanted
        if word not in (*options, "*")
    )


def _options_and_operands(command: str, arguments: list[str]) -> tuple[set[str], list[str]]:
    """The options in every spelling, with clusters such as `-rf` also taken apart."""
    own = read_arguments([*map(Word, arguments)], _VALUED.get(command, ""), mixed=True)
    given, operands = {name for name, _ in own.options}, [word.text for word in own.operands]
    if command not in _SYNONYMS:  # its `-name` may be one option
        written = {word for word in takewhile("--".__ne__, arguments) if word.startswith("-")}
        clusters = (word[1:] for word in written if re.fullmatch(r"-[A-Za-z]{2,4}", word))
        return written | {f"-{letter}" for cluster in clusters for letter in cluster}, operands
    if command == "git push":
        given |= {_REFSPEC_MARKS[text[0]] for text in operands if text[1:] and text[0] in _REFSPEC_MARKS}
    for names in map(str.split, _SYNONYMS[command]):
        if any(name.startswith(option) for name in names for option in given):  # `--rec` is `--recursive`
            given |= set(names)
    return given, operands


def _is_given(option: str, given: set[str], command: str) -> bool:
    if any(wildcard_matches(option, word) for word in given):
        return True
    letters = option[1:].removesuffix("*")
    is_cluster = letters.isalpha() and (len(letters) <= 3 or command in _SYNONYMS)
    return is_cluster and given.issuperset(f"-{letter}" for letter in letters)
