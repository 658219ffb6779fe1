"""Keeps tools away from files that hold secrets. It catches accidents and is no sandbox. Edit it to taste."""

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import chain, islice, pairwise
from pathlib import Path

from hooks_core import HookAnswer, HookPayload, ShellCommand, shell_commands

# Each is tried on the end of a path.
SECRETS = """
    .env .env[-._]* *.env .envrc *.pem *.key *.p12 *.pfx *.keystore *.jks *.tfstate
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .ssh .ssh/* .gnupg .gnupg/* .aws .aws/credentials
    .kube/config .docker/config.json .config/gh/hosts.yml
    .netrc .npmrc .pypirc .pgpass .git-credentials credentials.json secrets.json secrets.y*ml secrets.toml
    proc/*/environ
""".split()
HARMLESS = """
    *.example *.example.* example.env *.sample *.template *.dist *.pub *.md *.d.ts process.env id_*.py
    .ssh/known_hosts .ssh/config
""".split()

NEVER_OPEN = {"echo", "printf", "ls", "tree", "stat", "test", "[", "touch", "chmod"}
NEVER_OPEN |= {"git check-ignore", "git config", "git ls-files", "git status"}
PATTERN_FIRST = {"grep", "egrep", "rg", "sed", "awk", "jq", "yq", "git grep"}
# A command that names one anywhere, as `docker exec app sh -c` does, has its text split into words.
SHELLS = {"sh", "bash", "zsh", "dash", "eval"}
# Options that are followed by text, and by how many words of it.
TEXT_OPTIONS = {"-m": 1, "--message": 1, "--grep": 1, "--exclude": 1, "--arg": 2, "--argjson": 2}
TEXT_OPTIONS |= {"--title": 1, "--body": 1}
# A search's option with its value, which is not the pattern.
SEARCH_OPTION = re.compile(r"(-[ABCMdjm]|--[\w-]+) \d+|(-t|--type) \w+")
FILE_OPTIONS = {"-f", "-g", "--glob", "--include"}


def fits(path: str, patterns: list[str]) -> bool:
    parts = Path(path.lower()).parts
    return any(fnmatchcase("/".join(parts[-pattern.count("/") - 1 :]), pattern) for pattern in patterns)


def is_secret(path: str) -> bool:
    """By its own name, or by that of the file that it links to."""
    return any(fits(form, SECRETS) and not fits(form, HARMLESS) for form in (path, os.path.realpath(path)))


def spellings(word: str) -> list[str]:
    """`a.{b,c}` is `a.b` and `a.c`. A glob that starts with `!` leaves files out."""
    if word.startswith("!"):
        return []
    found = re.search(r"(?<!\$)\{([^{}]*,[^{}]*)\}", word)
    return [word.replace(found[0], choice, 1) for choice in found[1].split(",")] if found else [word]


def opened_by(command: ShellCommand) -> Iterator[str]:
    words = ["git", *command.subcommand] if Path(command.words[0]).name == "git" else command.words
    if Path(words[0]).name not in NEVER_OPEN | PATTERN_FIRST | {"git"}:
        words = [*chain(*command.wrappers), *words]  # a wrapper's own words can name a file too
    names = [Path(word).name for word in words]
    end = 2 if names[0] == "git" else 1
    program, arguments = " ".join(names[:end]), words[end:]
    if program == "git config":
        yield from (file for option, file in pairwise(arguments) if option in ("-f", "--file"))
    untracks = program == "git rm" and "--cached" in arguments
    if program in NEVER_OPEN or untracks or (program == "find" and "-exec" not in arguments):
        return
    if program == "yq" and arguments[:1] in (["e"], ["eval"]):
        arguments = arguments[1:]
    if SHELLS & set(names):
        arguments = re.findall(r"""[^\s"';&|<>()`]+""", " ".join(arguments))
    for word in without_text(arguments, has_pattern=program in PATTERN_FIRST, in_git=names[0] == "git"):
        if not re.match(r"https?://", word):
            yield from spellings(re.split("[=@:]", word)[-1])  # --file=.env, curl's @.env, git's HEAD:.env


def without_text(arguments: list[str], *, has_pattern: bool, in_git: bool) -> Iterator[str]:
    """The arguments that are no pattern, message or other text."""
    pattern_is_due = has_pattern and not any(re.match(r"-[ef]$|--regexp", word) for word in arguments)
    remaining = pairwise(["", *arguments])
    for before, word in remaining:
        option, equals, _ = word.partition("=")
        if has_pattern and word in ("-e", "--regexp"):
            next(remaining, None)
        elif option in TEXT_OPTIONS and (in_git or option != "-m"):
            list(islice(remaining, 0 if equals else TEXT_OPTIONS[option]))
        elif word in FILE_OPTIONS:
            yield next(remaining, ("", ""))[1]
        elif pattern_is_due and not (word.startswith("-") or SEARCH_OPTION.fullmatch(f"{before} {word}")):
            pattern_is_due = False
        else:
            yield word


def shell_paths(payload: HookPayload) -> Iterator[str]:
    for command in shell_commands(payload):
        folder = str(command.cwd or payload["cwd"])
        for word in filter(None, [*(command.words and opened_by(command)), *command.reads, *command.writes]):
            found = glob.glob(str(Path(glob.escape(folder), word)))  # noqa: PTH207 (it takes absolute patterns)
            # Words with spaces that name no file are prose, such as a commit message.
            yield from found or ([] if " " in word else [str(Path(folder, word))])


def check(payload: HookPayload) -> HookAnswer | None:
    given = payload["tool_input"]
    if "command" in given:
        paths = list(shell_paths(payload))
    else:
        paths = [given[key] for key in ("file_path", "path") if given.get(key)]
        paths += [pattern.rstrip("*") for pattern in spellings(given.get("glob") or "")]
    if secret := next(filter(is_secret, paths), None):
        reason = f"{secret} may hold secrets. Ask the user for what you need from it."
        return {"decision": "deny", "reason": reason}
    return None
