#!/usr/bin/env python3
"""Keeps tools away from files that hold secrets. It catches accidents and is no sandbox. Edit it to taste."""

from __future__ import annotations

import glob
import json
import os
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

# Each is tried on the end of a path.
SECRETS = """
    .env .env.* .envrc *.pem *.key *.p12 *.pfx *.keystore *.jks *.tfstate id_rsa id_dsa id_ecdsa id_ed25519
    .ssh .ssh/* .gnupg .gnupg/* .aws .aws/credentials .kube/config .docker/config.json .config/gh/hosts.yml
    .netrc .npmrc .pypirc .pgpass .git-credentials credentials.json secrets.json secrets.y*ml secrets.toml
""".split()
HARMLESS = ["*.example", "*.sample", "*.template", "*.dist", "*.pub", ".ssh/known_hosts", ".ssh/config"]

NEVER_OPEN = {"echo", "printf", "ls", "stat", "test", "[", "[[", "touch", "chmod", "find"}
PATTERN_FIRST = {"grep", "egrep", "rg", "sed", "awk", "jq", "yq"}
SHELLS = {"sh", "bash", "zsh", "dash", "eval"}
REDIRECTION = re.compile(r"""(?<![<=-])[<>]\s*["']?([^\s"';&|<>()]+)""")


def fits(path: str, patterns: list[str]) -> bool:
    parts = Path(path.lower()).parts
    return any(fnmatchcase("/".join(parts[-pattern.count("/") - 1 :]), pattern) for pattern in patterns)


def is_secret(path: str) -> bool:
    """By its own name, or by that of the file that it links to."""
    return any(fits(form, SECRETS) and not fits(form, HARMLESS) for form in (path, os.path.realpath(path)))


def opened_by(words: list[str]) -> Iterator[str]:
    program, arguments = Path(words[0]).name, words[1:]
    if program in NEVER_OPEN or words[:2] == ["git", "check-ignore"]:
        return
    if SHELLS & {Path(word).name for word in words}:
        arguments = re.findall(r"""[^\s"';&|<>()`]+""", " ".join(arguments))
    elif program in PATTERN_FIRST:
        pattern = next((word for word in arguments if not word.startswith("-")), "")
        arguments = [word for n, word in enumerate(arguments) if word != pattern or pattern in arguments[:n]]
    for word in arguments:
        if not word.startswith("--exclude"):
            yield re.split("[=@:]", word)[-1]  # --file=.env, curl's @.env, git's HEAD:.env


def shell_paths(line: str, commands: list[list[str]] | None, folder: str) -> Iterator[str]:
    named = [word for words in commands or [["sh", line]] if words for word in opened_by(words)]
    for word in named + REDIRECTION.findall(line):
        word = re.sub(r"^(~(?=/|$)|\$HOME\b|\$\{HOME\})", lambda _: str(Path.home()), word)
        found = glob.glob(str(Path(glob.escape(folder), word)))  # noqa: PTH207 (it takes absolute patterns)
        # Words with spaces that name no file are prose, such as a commit message.
        yield from found or ([] if " " in word else [str(Path(folder, word))])


def main() -> None:
    payload = json.load(sys.stdin.buffer)
    given = payload["tool_input"]
    if "command" in given:
        paths = list(shell_paths(given["command"], payload["commands"], payload["cwd"]))
    else:
        paths = [given[key] for key in ("file_path", "path") if given.get(key)]
        paths += [given["glob"].rstrip("*")] if given.get("glob") else []
    if secret := next(filter(is_secret, paths), None):
        reason = f"{secret} may hold secrets. Ask the user for what you need from it."
        print(json.dumps({"decision": "deny", "reason": reason}))


if __name__ == "__main__":
    main()
