"""Listing a folder's files as git would see them, with or without git."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import regex
from wcmatch import glob

from matcha_tui.agent.tools.base import ToolError
from matcha_tui.agent.tools.textfile import read_text

MATCH_SECONDS = 2
_GIT_GLOB = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
_BRACE_LIMIT = 200
_TRAILING_SPACES = regex.compile(r"(?<!\\) +$")

PathTest = Callable[[str], bool]


def glob_test(pattern: str, *, braces: bool = False) -> PathTest:
    """A test of relative paths. With no slash, `pattern` matches a name at any depth. May time out."""
    pattern = pattern.removeprefix("/") if "/" in pattern else f"**/{pattern}"
    wanted, _ = glob.translate(pattern, flags=_GIT_GLOB | (glob.BRACE if braces else 0), limit=_BRACE_LIMIT)
    compiled = regex.compile("|".join(wanted) or "(?!)")
    return lambda path: bool(compiled.match(path, timeout=MATCH_SECONDS, concurrent=True))


@dataclass(frozen=True, slots=True)
class _IgnoreRule:
    base: str
    """The folder that it is relative to, ending in a slash."""
    matches: PathTest
    ignores: bool
    folders_only: bool


def _rules(file: Path, base: Path) -> list[_IgnoreRule]:
    rules = []
    with suppress(ToolError):  # most folders have no such file
        for line in read_text(file).split("\n"):
            pattern = _TRAILING_SPACES.sub("", line).removeprefix("!")
            if pattern.strip("/") and not line.startswith("#"):
                test = glob_test(pattern.removesuffix("/"))
                prefix = f"{base}/".replace("//", "/")
                rules.append(_IgnoreRule(prefix, test, not line.startswith("!"), pattern.endswith("/")))
    return rules


def _own_rules(folder: Path) -> list[_IgnoreRule]:
    return _rules(folder / ".git/info/exclude", folder) + _rules(folder / ".gitignore", folder)


def _inherited_rules(folder: Path) -> list[_IgnoreRule]:
    """The user's global rules, and those from the repository's root down to the parent of `folder`."""
    root = next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), folder)
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    rules = _rules(config / "git/ignore", root)
    for up in reversed(folder.parents):
        if up.is_relative_to(root):
            rules += _own_rules(up)
    return rules


def _is_ignored(path: str, is_folder: bool, rules: list[_IgnoreRule]) -> bool:
    for rule in reversed(rules):
        if (is_folder or not rule.folders_only) and rule.matches(path[len(rule.base) :]):
            return rule.ignores
    return False


def walk(top: Path, check: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """The files under `top` that git would not ignore. `check` is called often, and may raise to stop."""
    pending = [(top, _inherited_rules(top))]
    while pending:
        folder, rules = pending.pop()
        entries = _entries(folder)
        if any(entry.name in (".git", ".gitignore") for entry in entries):
            rules = rules + _own_rules(folder)
        below = []
        for entry in entries:
            check()
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name == ".git" or _is_ignored(entry.path, is_folder, rules):
                continue
            if is_folder:
                below.append((folder / entry.name, rules))
            elif entry.is_file(follow_symlinks=False) or _links_to_file_within(entry.path, top):
                yield folder / entry.name
        pending += reversed(below)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def _links_to_file_within(link: str, top: Path) -> bool:
    target = os.path.realpath(link)
    return os.path.isfile(target) and Path(target).is_relative_to(os.path.realpath(top))
