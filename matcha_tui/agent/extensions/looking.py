"""The shell lines that only look. Claude Code asks about none, so commands written for it have no rule."""

import re
from collections.abc import Iterable

_PROGRAMS = """ls pwd cat head tail wc grep echo which basename dirname cut tr test [ jq diff stat du realpath
readlink whoami uname true false"""
_GIT = "status diff log show blame rev-parse rev-list merge-base ls-files ls-tree describe shortlog"
# With other words these can write.
_EXACT = {
    "git branch": ("", "--show-current", "--list", "-a", "-r", "-v", "-vv"),
    "git remote": ("", "-v", "get-url *"),
    "git tag": ("", "-l *", "--list *"),
    "git stash": ("list",),
    "git worktree": ("list",),
    "git config": ("--get *",),
    "date": ("", "+*"),
    "sort": ("", "-u", "-r", "-n", "-rn", "-nr"),
    "uniq": ("", "-c"),
}
_FIND_WRITES = re.compile(r"-(delete|fprint|fls)")


def looking_rules(lines: Iterable[str]) -> list[str]:
    """Allow rules for those of a file's shell `lines` that only look."""
    programs = [*_PROGRAMS.split(), *(f"git {name}" for name in _GIT.split())]
    programs += [] if any(map(_FIND_WRITES.search, lines)) else ["find"]
    exact = (f"{start} {rest}".strip() for start, endings in _EXACT.items() for rest in endings)
    return [f"Bash({pattern})" for pattern in (*(f"{name} *" for name in programs), *exact)]
