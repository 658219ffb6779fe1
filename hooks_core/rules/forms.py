"""The other ways to write one command, any of which a guard's pattern may have used."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from hooks_core.rules.options import interpreter_options
from hooks_core.shell.line import Word
from hooks_core.shell.programs.indirect import script_run
from hooks_core.shell.programs.options import read_arguments
from hooks_core.shell.programs.subcommands import after_subcommands

Form = tuple[str, ...]

MAX_PLACES = 3
"""Each option that may or may not take a value adds a place for the subcommand."""
_PYTHON = re.compile(r"(python|pypy)[\d.]*")
_ALIASES = {
    **dict.fromkeys(("npm i", "npm in", "npm add"), "npm install"),
    **dict.fromkeys(("npm rm", "npm remove", "npm un"), "npm uninstall"),
    "pnpm i": "pnpm install",
    "bun i": "bun install",
    "git subtree push": "git push",
    "git stage": "git add",
    **{f"docker container {verb}": f"docker {verb}" for verb in ("rm", "run", "exec", "kill", "stop")},
    "docker image rm": "docker rmi",
    "docker image push": "docker push",
}


@lru_cache(maxsize=64)
def forms(words: Form, *, of_python: bool) -> list[Form]:
    """With `of_python`, `python3 -m x` is also `python -m x` and `x`."""
    named = {words, *_by_other_names(words, of_python)}
    return list(named | {form for each in named for form in _with_other_arguments(each)})


def _by_other_names(words: Form, of_python: bool) -> Iterator[Form]:
    # `/bin/rm` is `rm`, and `npx vercel@latest` runs `vercel`.
    name, rest = re.sub(r"(?<=.)@.*", "", words[0].rpartition("/")[2]), words[1:]
    yield name, *rest
    if re.fullmatch(r"pip3[\d.]*", name):
        yield "pip", *rest
    if re.fullmatch(r"docker-compose|git-[a-z-]+", name):
        yield *name.split("-", 1), *rest
    if of_python and _PYTHON.fullmatch(name):
        yield from ((usual, *rest) for usual in ("python", "python3"))
        own = interpreter_options("python", rest)
        for module in own.values("-m") if own else ():
            yield module.text, *rest[rest.index(module.text) + 1 if module.text in rest else 1 :]
    if script := [word.text for word in script_run([*map(Word, words)])]:
        path = os.path.normpath(script[0])
        yield from ((each, *script[1:]) for each in (path, f"./{path}", path.rpartition("/")[2]))


def _with_other_arguments(words: Form) -> Iterator[Form]:
    name, rest = words[0], words[1:]
    yield name, *map(_plain_path, rest)
    for place in islice(after_subcommands(words, [""]), MAX_PLACES):
        for end in (place + 1, place + 2):
            if usual := _ALIASES.get(" ".join([name, *words[place:end]])):
                yield *words[:place], *usual.split()[1:], *words[end:]
        if (name, words[place]) == ("git", "push"):  # by the branches that it changes
            own = read_arguments([*map(Word, words[place:])], "-o --push-option", mixed=True)
            targets = (word.text.rpartition(":")[2].removeprefix("+") for word in own.operands)
            yield name, *(target.removeprefix("refs/heads/") for target in targets)
    if name == "make":
        own = read_arguments([*map(Word, rest)], "-C -f -I --directory --file", mixed=True)
        yield from ((name, word.text) for word in own.operands[1:])


def _plain_path(text: str) -> str:
    """`./build/` is `build`."""
    return os.path.normpath(re.sub("^/+", "/", text)) if "/" in text and ":" not in text else text
