"""Stops shell commands that destroy work. It catches accidents and is no sandbox. Edit it to taste."""

import os
import re
import shlex
from itertools import chain
from pathlib import Path
from typing import Any

from hooks_core import HookAnswer, HookPayload, ShellCommand, shell_commands

TEMPORARY = ["/tmp", "/var/tmp", "/private/tmp", "/var/folders", os.environ.get("TMPDIR") or "/tmp"]
DISK = r"/dev/(?:[shv]d|xvd|nvme|mmcblk|r?disk|md|loop|mapper/)"
FIND_FILTER = re.compile(
    r"-(i?(whole|l)?name|i?path|i?regex|newer\w*|[acm](time|min)|size|empty|user|xtype)$"
)


def has_flag(arguments: list[str], letters: str, *long: str) -> bool:
    """A long option may be cut short, as in `--rec`."""
    starts = {name[:end] for name in long for end in range(5, len(name) + 1)}
    return any(
        word in starts or (letters and re.match(rf"-[A-Za-z]*[{letters}]", word)) for word in arguments
    )


def operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if word and not word.startswith("-")]


def hides_commands(tree: list[dict[str, Any]] | None) -> bool:
    return tree is None or any(hides_commands(command["runs"]) for command in tree)


def git_danger(subcommand: list[str], root: Path) -> str:
    verb, *rest = subcommand or [""]
    rest = [word for word in rest if not re.match("-[bBcCe].", word)]  # -bfix names a branch
    forced, dry = has_flag(rest, "f", "--force", "--discard-changes"), has_flag(rest, "n", "--dry-run")
    if verb == "push" and not dry and (forced or "--mirror" in rest or any(w[:1] == "+" for w in rest)):
        return "overwrites the remote's history. Use --force-with-lease"
    if verb == "clean" and forced and not dry:
        return "deletes untracked files for good. List them with -n"
    if verb == "stash" and rest[:1] == ["clear"]:
        return "drops every stash"
    index_only = has_flag(rest, "S", "--staged") and not has_flag(rest, "W", "--worktree")
    whole_tree = (
        verb in ("checkout", "restore") and {".", "./", ":/", "*", str(root)} & set(rest) and not index_only
    )
    if (
        whole_tree
        or (verb == "reset" and has_flag(rest, "", "--hard"))
        or (verb in ("checkout", "switch") and forced)
    ):
        return "throws away uncommitted work. Stash it first"
    return ""


def disk_danger(program: str, arguments: list[str]) -> str:
    if program == "dd":
        target = r"of=/dev/(?!null|zero|stdout|stderr|fd/|shm/)"
    elif re.match(r"mkfs|(mke2fs|mkswap|wipefs|blkdiscard|shred)$", program):
        target = r"/dev/|\$"
    elif program in ("tee", "cp"):
        target, arguments = DISK, arguments[-1:] if program == "cp" else arguments
    else:
        return ""
    return "overwrites a disk" if any(re.match(target, word) for word in arguments) else ""


class Guard:
    def __init__(self, root: Path) -> None:
        self.root = self.folder = root
        self.feeder = [""]
        """The last command that may have listed files for xargs or -exec."""
        self.denials: list[str] = []
        self.doubts: list[str] = []

    def inspect(self, command: ShellCommand) -> None:
        written = [*chain(*command.wrappers), *command.words]
        program, arguments = Path(command.words[0]).name, command.words[1:]
        is_fed = any(Path(word).name in ("xargs", "find") for word in chain(*command.wrappers))
        self.folder = command.cwd or self.root / "…"
        if program in ("find", "ls", "echo", "printf", "cat"):
            self.feeder = [program, *arguments]
        if (program == "find" and "-delete" in arguments) or (
            program == "rm" and is_fed and self.feeder[0] == "find"
        ):
            self.inspect_find(written, self.feeder[1:])
        elif program == "rm":
            lists_all = is_fed and self.feeder[0] == "ls" and not operands(self.feeder[1:])
            for target in operands(arguments) + ["*"] * lists_all:
                if has_flag(arguments, "rR", "--recursive") or Path(target).name == "*":
                    self.inspect_target(written, target, deletes=True)
        elif program == "rsync" and any(word.startswith("--del") for word in arguments):
            # Elsewhere, mirroring a folder is routine.
            for target in operands(arguments)[-1:] if not has_flag(arguments, "n", "--dry-run") else ():
                if Path(target) in (Path("/"), Path.home()):
                    self.deny(written, f"deletes what is in {target}")
        elif program in ("chmod", "chown", "chgrp") and has_flag(arguments, "R", "--recursive"):
            for target in operands(arguments)[1:]:
                self.inspect_target(written, target, deletes=False)
        elif (
            danger := git_danger(command.subcommand, self.root)
            if program == "git"
            else disk_danger(program, arguments)
        ):
            self.deny(written, danger)

    def inspect_find(self, written: list[str], arguments: list[str]) -> None:
        first_test = next((n for n, word in enumerate(arguments) if re.match(r"-..|[(!]", word)), None)
        some = "/…" if any(map(FIND_FILTER.match, arguments)) else ""
        for start in operands(arguments[:first_test]) or ["."]:
            self.inspect_target(written, start + some, deletes=True)

    def inspect_target(self, written: list[str], target: str, *, deletes: bool) -> None:
        if re.match(r"~\w+(/|$)", target):
            target = os.path.expanduser(target)
        path, home = Path(os.path.normpath(self.folder / re.sub("/+", "/", target))), Path.home()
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

    def deny(self, written: list[str], danger: str) -> None:
        self.denials.append(f"{shlex.join(written)} {danger}.")


def check(payload: HookPayload) -> HookAnswer | None:
    guard = Guard(Path(payload["workspaceRoot"]))
    if hides_commands(payload["command_tree"]):
        guard.doubts.append("It runs commands that cannot be read from the line, so they were not checked.")
    for command in shell_commands(payload):
        if any(re.match(DISK, file) for file in command.writes):
            guard.denials.append("Its redirection overwrites a disk.")
        if command.words:
            guard.inspect(command)
    if reasons := dict.fromkeys(guard.denials or guard.doubts):
        return {"decision": "deny" if guard.denials else "ask", "reason": "\n".join(reasons)}
    return None
