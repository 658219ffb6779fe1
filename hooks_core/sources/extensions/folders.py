"""Where each tool keeps its commands, skills, agents and rules, and listing the files there."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from hooks_core.dialects import dialect_named
from hooks_core.domain.definition import DefinitionKind
from hooks_core.domain.hook import OWN_DIALECT, Problem
from hooks_core.support.fingerprints import Stamp, any_changed, stamp
from hooks_core.support.places import Places

MAX_DEPTH = 6
MAX_FOLDERS = 2_000
SKILL_FILE = "SKILL.md"
KIND_FOLDERS: dict[DefinitionKind, str] = {"skill": "skills", "command": "commands", "agent": "agents"}
_ALL: tuple[DefinitionKind, ...] = tuple(KIND_FOLDERS)
# Of two files with one name, the one from the earlier folder counts.
TOOL_FOLDERS: dict[str, tuple[str, tuple[DefinitionKind, ...]]] = {
    ".matcha": (OWN_DIALECT, _ALL),
    ".claude": ("claude", _ALL),
    ".agents": ("codex", ("skill",)),
    ".codex": ("codex", ("skill", "agent")),
}
DEFINITION_FOLDERS = tuple(
    (name, KIND_FOLDERS[kind]) for name, (_, kinds) in TOOL_FOLDERS.items() for kind in kinds
)
UNREAD = {
    **dict.fromkeys(("GEMINI.md", ".gemini/GEMINI.md", ".cursorrules"), "Import it from AGENTS.md with @."),
    ".cursor/rules": "Link it as .matcha/rules.",
    **dict.fromkeys((".cursor/commands", ".codex/prompts"), "Link it as .matcha/commands."),
    **dict.fromkeys((".cursor/skills", ".gemini/skills"), "Link it as .agents/skills."),
    **dict.fromkeys((".cursor/agents", ".gemini/agents"), "Link it as .matcha/agents."),
    ".gemini/commands": "Put them in an extension, and add that with /hooks-add.",
}
"""Other tools' places for the same things, and how to use what is there."""


def user_folder(name: str, places: Places) -> Path:
    """The user's own `.claude` or the like, which a variable may have moved."""
    if name == ".matcha":
        return places.matcha_home
    if name == ".agents":
        return places.home / name
    return dialect_named(TOOL_FOLDERS[name][0]).user_folder(places)


def subfolders_above(path: Path, places: Places) -> list[Path]:
    """From the top down, the project's folders that hold `path`, but for those that every chat reads."""
    inside = [up for up in reversed(path.parents) if up.is_relative_to(places.root)]
    return [up for up in inside if not places.launch.is_relative_to(up) and places.in_project(up)]


class Scan:
    """Lists folders, and remembers how each place stood, so that a change can be noticed."""

    def __init__(self) -> None:
        self.stamps: dict[Path, Stamp] = {}
        self.problems: list[Problem] = []
        self.links: list[Path] = []

    def note(self, path: Path) -> Stamp:
        """How it stood when this scan first met it."""
        return self.stamps.get(path) or self.stamps.setdefault(path, stamp(path))

    def is_stale(self) -> bool:
        return any_changed(self.stamps)

    def files(self, top: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
        """`top` if it is a file, else the files at any depth below it."""
        for folder, names, _ in self._walk(top):
            yield from (folder / name for name in names if name.lower().endswith(suffixes))
        if os.path.isfile(top):
            yield top

    def skill_files(self, top: Path, plugin_roots: Container[str]) -> Iterator[Path]:
        """A skill's own subfolders hold its material, not more skills. A plugin there loads as one."""
        for folder, names, subfolders in self._walk(top):
            if found := next((name for name in names if name.lower() == SKILL_FILE.lower()), None):
                subfolders.clear()
                yield folder / found
            for name in list(subfolders):  # most are skills, which need not be listed
                if f"{folder}/{name}" in plugin_roots:
                    subfolders.remove(name)
                elif self.note(file := folder.joinpath(name, SKILL_FILE)):
                    subfolders.remove(name)
                    yield file

    def _walk(self, top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
        waiting, visited = [(top, 0)], set[int]()
        while waiting:
            folder, depth = waiting.pop()
            if (seen := self.note(folder)) is None or seen[3] in visited:  # links can make a loop
                continue
            visited.add(seen[3])
            if depth > MAX_DEPTH or len(visited) > MAX_FOLDERS:
                limit = f"{MAX_DEPTH} levels and {MAX_FOLDERS:,} folders"
                self.problems.append(Problem(folder, f"It is not read: Matcha looks through {limit}."))
                if depth <= MAX_DEPTH:
                    return
                continue
            try:
                with os.scandir(folder) as listing:
                    entries = sorted(
                        (e.name, e.is_dir(follow_symlinks=False), e.is_symlink()) for e in listing
                    )
            except NotADirectoryError:
                continue
            except OSError as error:
                self.problems.append(Problem(folder, f"The folder cannot be read: {error.strerror}."))
                continue
            names: list[str] = []
            subfolders: list[str] = []
            for name, is_folder, is_link in entries:
                # Dotfiles are editors' swap files, macOS's resource forks and other tools' own.
                if name.startswith(".") or name == "node_modules":
                    continue
                if is_link and not os.path.exists(folder / name):
                    gone = "It links to something that is gone. Mend the link, or delete it."
                    self.problems.append(Problem(folder / name, gone))
                else:
                    is_folder = is_folder or (is_link and os.path.isdir(folder / name))
                    (subfolders if is_folder else names).append(name)
                    self.links += [Path(os.path.realpath(folder / name))] if is_link else []
            yield folder, names, subfolders
            waiting += [(folder / name, depth + 1) for name in reversed(subfolders)]


def fits_globs(path: Path, globs: Sequence[str], bases: Iterable[Path]) -> bool:
    """As in `.gitignore`, a glob with no slash is at any depth, and a folder stands for all in it."""
    from wcmatch import glob

    patterns = []
    for written in globs:
        sign, text = ("!", written[1:]) if written.startswith("!") else ("", written)
        text = text.rstrip("/").removeprefix("./")
        text = text.removeprefix("/") if "/" in text else f"**/{text}"
        patterns += [f"{sign}{text}", f"{sign}{text}/**"]
    names = [str(path.relative_to(base)) for base in bases if path.is_relative_to(base)]
    try:
        return bool(
            glob.globfilter(names, patterns, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.NEGATE)
        )
    except Exception:  # the library has no common base for its errors; in doubt, a rule applies
        return True
