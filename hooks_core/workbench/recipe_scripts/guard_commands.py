"""Stops shell commands that destroy work. It catches accidents and is no sandbox. Edit it to taste."""

import os
import re
import shlex
from itertools import chain
from pathlib import Path
from typing import Any

from hooks_core import HookAnswer, HookPayload

TEMPORARY = ["/tmp", "/var/tmp", "/private/tmp", "/var/folders", os.environ.get("TMPDIR") or "/tmp"]
DISK = r"/dev/(?:[shv]d|xvd|nvme|mmcblk|r?disk|md|loop|mapper/)"
FIND_FILTER = re.compile(
    r"-(i?(whole|l)?name|i?path|i?regex|newer\w*|[acm](time|min)|size|empty|user|xtype)$"
)


def has_flag(arguments: list[str], letters: str, *long: str) -> bool:
    return any(word in long or re.match(rf"-[A-Za-z]*[{letters}]", word) for word in arguments)


def operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if word and not word.startswith("-")]


def spellings(word: str) -> list[str]:
    """`a/{b,c}` is `a/b` and `a/c`."""
    found = re.search(r"(?<!\$)\{([^{}]*,[^{}]*)\}", word)
    return [word.replace(found[0], choice, 1) for choice in found[1].split(",")] if found else [word]


def git_danger(arguments: list[str]) -> str:
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in ("-C", "-c", "--git-dir", "--work-tree") else 1 :]
    verb, *rest = arguments or [""]
    rest = [word for word in rest if not re.match("-[bBcC].", word)]  # -bfix names a branch
    forced, dry = has_flag(rest, "f", "--force", "--discard-changes"), has_flag(rest, "n", "--dry-run")
    if verb == "push" and not dry and (forced or "--mirror" in rest or any(w[:1] == "+" for w in rest)):
        return "overwrites the remote's history. Use --force-with-lease"
    if verb == "clean" and forced and not dry:
        return "deletes untracked files for good. List them with -n"
    if verb == "stash" and rest[:1] == ["clear"]:
        return "drops every stash"
    index_only = has_flag(rest, "S", "--staged") and not has_flag(rest, "W", "--worktree")
    whole_tree = verb in ("checkout", "restore") and {".", "./", ":/", "*"} & set(rest) and not index_only
    if whole_tree or (verb == "reset" and "--hard" in rest) or (verb in ("checkout", "switch") and forced):
        return "throws away uncommitted work. Stash it first"
    return ""


def disk_danger(program: str, arguments: list[str]) -> str:
    target = r"of=/dev/(?!null|zero|stdout|stderr|fd/|shm/)" if program == "dd" else r"/dev/|\$"
    writes = re.match(r"dd$|mkfs|wipefs$|shred$", program)
    return "overwrites a disk" if writes and any(re.match(target, word) for word in arguments) else ""


class Guard:
    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder, self.last_folder = root, folder, folder
        self.previous: list[str] = []
        self.denials: list[str] = []
        self.doubts: list[str] = []

    def inspect(self, command: dict[str, Any]) -> None:
        words, runs = command["words"], command["runs"]
        written = [*chain(*command["wrappers"]), *words]
        program, arguments = Path(words[0]).name, words[1:]
        if runs is None:
            self.doubts.append(f"{shlex.join(written)} runs commands that cannot be read from the line.")
        elif program == "find":
            self.inspect_find(written, arguments, [Path(run["words"][0]).name for run in runs])
        elif runs:
            for run in runs:
                self.inspect(run)
        elif program in ("cd", "pushd", "popd"):
            goes_back = program == "popd" or arguments == ["-"]
            new = self.last_folder if goes_back else self.resolve([*operands(arguments), "~"][0])
            self.folder, self.last_folder = new, self.folder
        elif program == "rm" and "xargs" in written and self.previous[:1] == ["find"]:
            self.inspect_find(written, [*self.previous[1:], "-delete"], [])
        elif program == "rm":
            self.inspect_rm(written, arguments)
        elif program in ("chmod", "chown", "chgrp") and has_flag(arguments, "R", "--recursive"):
            for target in operands(arguments)[1:]:
                self.inspect_target(written, target, deletes=False)
        elif danger := git_danger(arguments) if program == "git" else disk_danger(program, arguments):
            self.deny(written, danger)
        self.previous = words

    def inspect_rm(self, written: list[str], arguments: list[str]) -> None:
        feeder, *fed = self.previous if "xargs" in written and self.previous else [""]
        piped = {"echo": fed, "ls": operands(fed) or ["*"]}.get(feeder, [])
        for target in operands(arguments + piped):
            if has_flag(arguments, "rR", "--recursive") or Path(target).name == "*":
                for spelling in spellings(target):
                    self.inspect_target(written, spelling, deletes=True)

    def inspect_find(self, written: list[str], arguments: list[str], programs: list[str]) -> None:
        if "-delete" not in arguments and "rm" not in programs:
            return
        first_test = next(n for n, word in enumerate(arguments) if re.match(r"-..|[(!]", word))
        some = "/…" if any(map(FIND_FILTER.match, arguments)) else ""
        for start in operands(arguments[:first_test]) or ["."]:
            self.inspect_target(written, start + some, deletes=True)

    def inspect_target(self, written: list[str], target: str, *, deletes: bool) -> None:
        path, home = self.resolve(target), Path.home()
        if re.fullmatch(r"\.?(\[.*\]|\?+)?\*+", path.name):
            path = path.parent
        in_project = self.root != home and path.is_relative_to(self.root)
        if in_project and not deletes:
            return
        if self.root.is_relative_to(path) or home.is_relative_to(path) or len(path.parts) <= 2:
            self.deny(written, f"reaches everything in {path}")
        elif path in (self.root / ".git", self.root / ".git/objects"):
            self.deny(written, "deletes the repository's history")
        elif re.fullmatch(r"\$\{?\w+\}?/(\*|\$\{?\w+\}?)?", target):
            self.doubts.append(f"{shlex.join(written)} reaches the root folder if the variable is empty.")
        elif not in_project and (path.is_relative_to(home) or not any(map(path.is_relative_to, TEMPORARY))):
            self.doubts.append(f"{shlex.join(written)} reaches {path}, outside the project.")

    def resolve(self, word: str) -> Path:
        word = re.sub(r"^(~(?=/|$)|\$HOME\b|\$\{HOME\b[^}]*\})", lambda _: str(Path.home()), word)
        word = re.sub(r"^(\$PWD\b|\$\{PWD\b[^}]*\}|\$\(pwd\)|`pwd`)", ".", word)
        word = re.sub(r"^\$\(git rev-parse --show-toplevel\)", lambda _: str(self.root), word)
        return Path(os.path.normpath(self.folder / re.sub("/+", "/", word)))

    def deny(self, written: list[str], danger: str) -> None:
        self.denials.append(f"{shlex.join(written)} {danger}.")


def check(payload: HookPayload) -> HookAnswer | None:
    guard = Guard(Path(payload["workspaceRoot"]), Path(payload["cwd"]))
    if payload["command_tree"] is None:
        guard.doubts.append("The command cannot be parsed, so it was not checked.")
    if any(re.match(DISK, file) for file in payload["redirected"]["writes"]):
        guard.denials.append("Its redirection overwrites a disk.")
    for command in payload["command_tree"] or []:
        guard.inspect(command)
    if reasons := dict.fromkeys(guard.denials or guard.doubts):
        return {"decision": "deny" if guard.denials else "ask", "reason": "\n".join(reasons)}
    return None
