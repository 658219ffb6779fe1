"""The programs that run another command: the one table of them, and how to find that command."""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, TypedDict

from hooks_core.shell import parse_commands

Words = list[str]


@dataclass(frozen=True, slots=True)
class Wrapper:
    runs: Literal["command", "package", "script", "line", "actions"]
    """What follows its own words. A package may also be a command or a task; a script follows `-c`."""
    valued: str = ""
    """Its options that take a value."""
    also_valued: str = ""
    """More of them, hidden from trust: finding a script that a grant does not list would void the grant."""
    in_trust: bool = True
    """False for every new row, for the same reason."""
    leading_operands: int = 0
    runs_nothing_with: str = ""


_ROWS = {
    "builtin nohup setsid cross-env": Wrapper("command"),
    "busybox noglob": Wrapper("command", in_trust=False),
    "command": Wrapper("command", runs_nothing_with="-v -V"),
    "doas": Wrapper("command", "-u -C"),
    "env": Wrapper("command", "-u -C --unset --chdir"),
    "exec": Wrapper("command", "-a"),
    "ionice": Wrapper("command", "-c -n"),
    "nice": Wrapper("command", "-n", "--adjustment"),
    "stdbuf": Wrapper("command", "", "-i -o -e"),
    "sudo": Wrapper("command", "-u -g -C", "-h -p -D -R -T -U --user --group"),
    "time": Wrapper("command", "", "-f -o"),
    "timeout gtimeout": Wrapper("command", "-s -k --signal --kill-after", leading_operands=1),
    "watch": Wrapper("command", "-n", in_trust=False),
    "xargs": Wrapper("command", "-a -I -n -P", "-d -E -L -s"),
    "npx bunx pnpx uv uvx poetry pipenv pdm hatch rye pixi pipx conda mise go pnpm yarn npm bundle": Wrapper(
        "package",
        "--with --python -p --project --extra --group --env-file --package --with-requirements --from "
        "-n --name --filter -F --workspace",
    ),
    "sh bash zsh dash ksh fish": Wrapper("script", "-o -O +o +O --rcfile --init-file"),
    "su": Wrapper("script", in_trust=False),
    "eval": Wrapper("line", in_trust=False),
    "find": Wrapper("actions", in_trust=False),
}
WRAPPERS = {name: wrapper for names, wrapper in _ROWS.items() for name in names.split()}
FOLDER_OPTIONS = ("-C", "--chdir", "--directory", "--prefix", "--cwd", "--dir")
_OWN_WORD = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_MAX_DEPTH = 16


class CommandTree(TypedDict):
    wrappers: list[Words]
    words: Words
    runs: "list[CommandTree] | None"


def command_tree(words: Words, depth: int = 0) -> CommandTree:
    """A command without the wrappers before it, and those that it runs; None if the line hides them."""
    wrapper = WRAPPERS.get(words[0].rpartition("/")[2])
    # `yarn rm` is no `rm`, and a rule against `python` is often there to get `uv run python`.
    inner = unwrap(wrapper, words[1:]) if wrapper and wrapper.runs != "package" else []
    if inner is None or (inner and depth >= _MAX_DEPTH):
        return CommandTree(wrappers=[], words=words, runs=None)
    runs = [command_tree(each, depth + 1) for each in inner if each]
    if wrapper and wrapper.runs == "command" and runs:
        runs[0]["wrappers"].insert(0, words[: -len(inner[0])])
        return runs[0]
    return CommandTree(wrappers=[], words=words, runs=runs)


def unwrap(wrapper: Wrapper, arguments: Words, *, for_trust: bool = False) -> list[Words] | None:
    """The commands that a wrapper runs; None if they are on its input or cannot be parsed."""
    if wrapper.runs == "line":
        return parse_commands(" ".join(arguments))
    if wrapper.runs == "script":
        return _shell_commands(wrapper, arguments)
    if wrapper.runs == "actions":
        rest = iter(arguments)
        starts = (word for word in rest if word in ("-exec", "-execdir"))
        return [list(takewhile(lambda word: word not in (";", "+"), rest)) for _ in starts]
    if arguments and arguments[0] in wrapper.runs_nothing_with.split():
        return []
    valued = [*wrapper.valued.split(), *(FOLDER_OPTIONS if for_trust else wrapper.also_valued.split())]
    verbs = ("run", "dlx", "exec") if wrapper.runs == "package" else ("run", "dlx") if for_trust else ()
    start, operands = 0, 0 if for_trust else wrapper.leading_operands
    while start < len(arguments):
        word = arguments[start]
        if operands and not word.startswith("-"):
            operands -= 1
        elif not (_OWN_WORD.fullmatch(word) or word in verbs):
            return [arguments[start:]]
        start += 2 if word in valued else 1
    return []


def _shell_commands(shell: Wrapper, arguments: Words) -> list[Words] | None:
    has_text, remaining = False, iter(arguments)
    for word in remaining:
        if word in shell.valued.split():
            next(remaining, None)
        elif re.match("-[A-Za-z]*c", word):
            has_text = True
        elif has_text and not word.startswith("-"):
            return parse_commands(word)
    reads_input = "-s" in arguments or not any(re.match("[^-]|--", word) for word in arguments)
    return None if reads_input else []
