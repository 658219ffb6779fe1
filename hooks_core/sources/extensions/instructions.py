"""The instruction files that apply to one agent's work: AGENTS.md, CLAUDE.md, rules, and their imports."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from hooks_core.dialects import dialect_named
from hooks_core.dialects.common.settings import read_settings
from hooks_core.domain.hook import OWN_DIALECT, Problem
from hooks_core.domain.plugin import Plugin
from hooks_core.sources.extensions.folders import Scan, fits_globs, subfolders_above, user_folder
from hooks_core.sources.extensions.markdown import imports_in, without_comments
from hooks_core.sources.extensions.reading import NOT_UTF8
from hooks_core.support.documents import read_bytes
from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.fingerprints import Stamp
from hooks_core.support.front_matter import decode_markdown, items_of, parse_front_matter, split_front_matter
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places, path_from
from hooks_core.support.text import cut, is_path, one_line

MAX_HOPS = 4
FILE_LIMIT = 100_000
TOTAL_LIMIT = 400_000
_AGENTS, _OVERRIDE, _CLAUDE, _LOCAL = "AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md"
_EVERYTHING = {"**", "**/*"}
_SENTENCE_MARKS = ".,;:!?)_'\""


@lazy_dataclass(frozen=True, kw_only=True)
class InstructionFile:
    path: Path
    kind: Literal["Managed", "User", "Project", "Local"]
    """Claude Code's `memory_type`."""
    folder: Path
    """Where its `globs` start."""
    bounds: tuple[Path, ...] = ()
    """The folders that it may link to and import from. Empty for the user's own, which may use any."""
    is_rule: bool = False
    plugin: Plugin | None = None
    text: str = ""
    globs: tuple[str, ...] = ()
    reason: str = "session_start"
    """Claude Code's `load_reason`."""
    parent: Path | None = None
    """The file that imports it."""
    trigger: Path | None = None
    """The file whose use brought it in."""


class Instructions:
    def __init__(self, places: Places) -> None:
        self._places = places
        self.files: list[InstructionFile] = []
        """In the order in which the model reads them."""
        self.waiting: list[InstructionFile] = []
        """Rules for files that have not been touched."""
        self.left_out: list[Problem] = []
        """What is skipped by design, such as an AGENTS.md beside an override."""
        self._scan = Scan()
        self._taken: set[Stamp] = set()
        self._subfolders: dict[Path, Path] = {}
        self._matched: dict[Path, Path] = {}
        self._plugins: Sequence[Plugin] | None = None
        self._is_denied: Callable[[Path], bool] = lambda path: False

    @property
    def problems(self) -> list[Problem]:
        return self._scan.problems

    def refresh(self, plugins: Sequence[Plugin], is_denied: Callable[[Path], bool]) -> None:
        """Read them again if any may have changed. `is_denied` tests the rules against reading a file."""
        self._is_denied = is_denied
        if plugins != self._plugins or self._scan.is_stale():
            self._plugins = list(plugins)
            self._load()

    def touch(self, path: Path) -> None:
        """Take in the instructions of the folders above `path`, and the rules that are for it."""
        if new := [up for up in subfolders_above(path, self._places) if up not in self._subfolders]:
            self._subfolders |= dict.fromkeys(new, path)
            self._load()
        bases = (self._places.root, self._places.launch)
        if fitting := [
            rule.path
            for rule in self.waiting
            if fits_globs(path, rule.globs, (rule.folder,) if rule.bounds else bases)
        ]:
            self._matched |= dict.fromkeys(fitting, path)
            self._load()

    def restore(self, files: Iterable[Path]) -> None:
        """Take in again the files that a resumed chat had met."""
        for path in files:
            self._matched[path] = path
            if path.name in (_AGENTS, _OVERRIDE, _CLAUDE, _LOCAL) or "rules" in path.parts:  # not an import
                self._subfolders |= dict.fromkeys(subfolders_above(path, self._places), path)
        self._plugins = None

    def _load(self) -> None:
        self._scan, self.files, self.waiting, self.left_out = Scan(), [], [], []
        self._taken.clear()
        settings = read_settings(user_folder(".claude", self._places) / "settings.json")
        excludes = items_of(settings.get("claudeMdExcludes"))
        for file in self._candidates():
            if excludes and file.kind != "Managed" and fits_globs(file.path, excludes, [Path("/")]):
                self.left_out.append(Problem(file.path, "claudeMdExcludes in your settings leaves it out."))
            else:
                self._add(file, ())

    def _candidates(self) -> Iterator[InstructionFile]:
        places = self._places
        user = InstructionFile(path=places.home, kind="User", folder=places.root)
        systems = [dialect_named(name).system_folder() for name in (OWN_DIALECT, "claude")]
        managed = [folder / name for folder in systems for name in (_AGENTS, _CLAUDE)]
        yield from self._present(replace(user, kind="Managed"), managed)
        for name in (".matcha", ".claude", ".codex"):
            home = user_folder(name, places)
            yield from self._present(user, [self._agents_file(home), home / _CLAUDE])
            yield from self._rules(user, home / "rules") if name != ".codex" else ()
        for plugin in self._plugins or ():
            bounds: tuple[Path, ...] = (plugin.root.resolve(),) if plugin.files_scope == "project" else ()
            for top in plugin.instructions if plugin.runs else ():
                yield from self._rules(replace(user, plugin=plugin, bounds=bounds), top)
        settings = read_settings(user_folder(".codex", places) / "config.toml")
        fallbacks = [
            name for name in items_of(settings.get("project_doc_fallback_filenames")) if is_path(name)
        ]
        for folder in (*reversed(places.launch.parents), places.launch, *self._subfolders):
            trigger = self._subfolders.get(folder)
            # What lies above the project is not more the user's own than the project is.
            bounds = (places.root, *(() if folder.is_relative_to(places.root) else (folder,)))
            here = InstructionFile(path=folder, kind="Project", folder=folder, bounds=bounds, trigger=trigger)
            here = replace(here, reason="nested_traversal") if trigger else here
            yield from self._present(here, [self._agents_file(folder, fallbacks), folder / _CLAUDE])
            for name in (".claude", ".matcha"):
                if self._exists(inner := folder / name) and inner != user_folder(name, places):
                    yield from self._present(here, [inner / _AGENTS, inner / _CLAUDE])
                    yield from self._rules(here, inner / "rules")
            yield from self._present(replace(here, kind="Local"), [folder / _LOCAL])

    def _agents_file(self, folder: Path, fallbacks: Sequence[str] = ()) -> Path:
        """As in Codex, a folder has one: the override, else AGENTS.md, else a name from its settings."""
        paths = [folder / name for name in (_OVERRIDE, _AGENTS, *fallbacks)]
        present = [path for path in paths if self._exists(path)]
        if present and present[0].name == _OVERRIDE and (self._scan.note(present[0]) or (0,) * 3)[2] == 0:
            del present[0]  # an empty one overrides nothing
        self.left_out += [Problem(path, f"{present[0].name} replaces it.") for path in present[1:]]
        return present[0] if present else folder / _AGENTS

    def _exists(self, path: Path) -> bool:
        """Watching the folder covers every name that is missing from it."""
        if path.parent not in self._scan.stamps:
            self._scan.note(path.parent)
        return os.path.lexists(path)

    def _present(self, like: InstructionFile, paths: Iterable[Path]) -> Iterator[InstructionFile]:
        return (replace(like, path=path) for path in paths if self._exists(path))

    def _rules(self, like: InstructionFile, top: Path) -> Iterator[InstructionFile]:
        found = self._scan.files(top, (".md", ".mdc")) if self._exists(top) else ()
        return (replace(like, path=path, is_rule=True) for path in found)

    def _add(self, file: InstructionFile, chain: tuple[Path, ...]) -> None:
        """`chain` holds the real paths of the files that lead to it."""
        path, real = file.path, Path(os.path.realpath(file.path))
        seen = self._scan.note(path)
        if real in chain:
            self._problem(
                file.parent or path, f"Importing {self._places.short(path)} makes a loop. It is read once."
            )
            return
        if seen in self._taken:
            return
        try:
            file = self._read(file, real, len(chain))
        except (FileNotFoundError, UnreadableFileError) as error:
            why = str(error) if isinstance(error, UnreadableFileError) else "It links to a file that is gone."
            self._problem(path, f"{why} It is not given to the model.")
            return
        if file.globs and path not in self._matched:
            self.waiting.append(file)
            return
        self._taken.add(seen)
        if file.globs:
            file = replace(file, reason="path_glob_match", trigger=self._matched[path])
        if same := next((other for other in self.files if other.text == file.text), None):
            self.left_out.append(Problem(path, f"It has the same text as {self._places.short(same.path)}."))
        elif file.text:
            self.files.append(file)
        for target in self._imports(file, real):
            imported = replace(file, path=target, is_rule=False, globs=(), reason="include", parent=path)
            self._add(imported, (*chain, real))

    def _read(self, file: InstructionFile, real: Path, hops: int) -> InstructionFile:
        how = f"{self._places.short(file.parent)} imports it" if file.parent else "It links to a file"
        if hops > MAX_HOPS:
            raise UnreadableFileError(f"{how}, but imports go only {MAX_HOPS} deep.")
        if file.bounds and not any(map(real.is_relative_to, file.bounds)):
            raise UnreadableFileError(f"{how} {'from ' if file.parent else ''}outside the project.")
        if (file.parent or real.name != file.path.name) and self._is_denied(file.path):
            raise UnreadableFileError(f"{how}, but a rule forbids reading that.")
        if sum(len(other.text) for other in self.files) > TOTAL_LIMIT:
            raise UnreadableFileError(f"The files before it hold over {TOTAL_LIMIT:,} characters, the limit.")
        text = decode_markdown(read_bytes(file.path))
        if "\ufffd" in text:
            self._problem(file.path, NOT_UTF8)
        source, body = split_front_matter(text)
        if file.is_rule:
            file, text = self._with_conditions(file, source, body)
        elif re.match(r"[\w-]+:", source):  # prose between two lines of dashes stays
            text = body
        text = without_comments(text[: 2 * FILE_LIMIT]) + text[2 * FILE_LIMIT :]
        if len(text) > FILE_LIMIT:
            self._problem(file.path, f"It is cut at {FILE_LIMIT:,} characters.")
        return replace(file, text=cut(file.plugin.fill(text) if file.plugin else text, FILE_LIMIT))

    def _with_conditions(self, rule: InstructionFile, source: str, body: str) -> tuple[InstructionFile, str]:
        try:
            fields = parse_front_matter(source)
        except UnreadableFileError as error:
            self._problem(rule.path, f"{error} The rule applies to all files.")
            return rule, body
        globs = items_of(fields.get("paths") or fields.get("globs"))
        if fields.get("alwaysApply") is True or _EVERYTHING.intersection(globs):
            return rule, body
        if rule.path.suffix == ".mdc" and source and not globs:  # Cursor leaves these to the model
            about = one_line(str(fields.get("description") or f"the user names {rule.path.stem}"), 300)
            return rule, f"Read {rule.path} when this applies: {about}"
        return replace(rule, globs=globs), body

    def _imports(self, file: InstructionFile, real: Path) -> Iterator[Path]:
        for written in filter(is_path, imports_in(file.text) if "@" in file.text else ()):
            name = written.rstrip(_SENTENCE_MARKS)
            paths = [
                path_from(folder, spelling)
                for folder in (file.path.parent, real.parent)
                for spelling in (written, name)
            ]
            if found := next((path for path in paths if self._exists(path) and os.path.isfile(path)), None):
                yield found
            elif name.endswith((".md", ".txt")):  # any other may be a package's or a person's name
                self.left_out.append(
                    Problem(paths[1], f"{self._places.short(file.path)} imports it, but it is missing.")
                )

    def _problem(self, path: Path, message: str) -> None:
        if (problem := Problem(path, message)) not in self.problems:
            self.problems.append(problem)
