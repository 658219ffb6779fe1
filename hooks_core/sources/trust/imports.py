"""The code that a hook loads besides its scripts: helpers, and files that Python would take for a module.

A guard's helpers are part of the guard. A gate is there to run the project, so of what it loads only the
helpers in a folder of its own count, and editing the project's code or tests never puts it up for review.
"""

import os
import re
import sys
from collections.abc import Container, Iterable, Iterator
from dataclasses import field
from pathlib import Path

from hooks_core.domain.events import EventName
from hooks_core.domain.hook import Hook, Launch
from hooks_core.shell import GIT_ROOT, Command
from hooks_core.shell.script_imports import (
    PYTHON_TEST_RUNNERS,
    beside_itself,
    import_folders,
    python_call,
    python_imports,
    relative_imports,
    script_language,
)
from hooks_core.shell.scripts import Script, scripts_of
from hooks_core.shell.steps import read_steps
from hooks_core.sources.launch.isolation import imports_from_project
from hooks_core.support.fingerprints import content
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places

_MAX_FILES = 500
_GUARDING = (EventName.PRE_TOOL_USE, EventName.PERMISSION_REQUEST, EventName.USER_PROMPT_SUBMIT)
_MODULE_FILE = re.compile(r"(\w+)(?:/__init__)?(?:\.pyc?|(?:\.[\w-]+)?\.so)")
_TEST_NAME = re.compile(r"(^|[/_.-])(tests?|specs?)([/_.-]|$)")
# The standard library imports its own modules by name, so a file of such a name is loaded too.
# Nothing there imports these, and projects like their names.
_STANDARD = frozenset(sys.stdlib_module_names) - set(
    "cmd code colorsys cProfile doctest filecmp fileinput graphlib mailbox pdb profile sched secrets shelve "
    "statistics symtable this timeit trace turtle unittest uuid venv wave zipapp".split()
)


@lazy_dataclass()
class LoadedCode:
    files: list[Path] = field(default_factory=list)
    """Those that exist."""
    modules: dict[Path, set[str]] = field(default_factory=dict)
    """The folders that Python searches first, and the names that it may look for there."""

    def would_load(self, path: Path) -> bool:
        """Whether Python would take a file at `path`, which need not exist, for a module."""
        for folder, names in self.modules.items():
            rest = str(path).removeprefix(f"{folder}/")
            if (found := _MODULE_FILE.fullmatch(rest)) and found[1] in names:
                return True
        return False


def is_standard_module(path: Path) -> bool:
    name = path.parent.name if path.name.startswith("__init__.") else path.name.partition(".")[0]
    return name in _STANDARD and path.suffix in (".py", ".pyc", ".so")


def loaded_code(hook: Hook, places: Places) -> LoadedCode:
    return _ImportSearch(hook, hook.launch, places).found if hook.launch else LoadedCode()


class _ImportSearch:
    def __init__(self, hook: Hook, launch: Launch, places: Places) -> None:
        self.found = LoadedCode()
        self._hook, self._launch, self._places = hook, launch, places
        self._variables = {"HOME": str(places.home), GIT_ROOT: str(places.root)} | launch.variables
        self._runs_in_project = imports_from_project(hook, launch, places)
        self._seen: set[Path] = set()
        self._shell(launch.line, launch.folder)
        for script in launch.scripts:
            self._script(script)
        self.found.files = [path for path in dict.fromkeys(self.found.files) if path not in launch.scripts]

    def _follows(self, path: Path, folder: Path) -> bool:
        """Whether `path`, found from `folder`, is a helper and not the project under test."""
        if _TEST_NAME.search(self._places.short(path)) and not self._is_tool_folder(path.parent):
            return False
        is_project_folder = folder in (self._places.root, *self._places.project_folders)
        return self._hook.event in _GUARDING or not (is_project_folder or folder.name in ("src", "lib"))

    def _is_tool_folder(self, folder: Path) -> bool:
        return any(part.startswith(".") for part in Path(self._places.short(folder)).parts)

    def _take(self, path: Path) -> str | None:
        """Lists the file, and returns its text the first time."""
        if path in self._seen or len(self._seen) >= _MAX_FILES or not os.path.isfile(path):
            return None
        self._seen.add(path)
        self.found.files.append(path)
        return (content(path).data or b"").decode(errors="replace")

    def _script(self, path: Path) -> None:
        if (text := self._take(path)) is None:
            return
        beside = Path(os.path.realpath(path)).parent
        match "python" if self._hook.type == "python" else script_language(path, text):
            case "python":
                self._python(text, path, [beside, *self._python_path()])
            case "shell":
                self._shell(beside_itself(text), self._launch.folder, path)
            case language:
                for helper in relative_imports(text, beside, language):
                    if self._follows(helper, beside):
                        self._script(helper)

    def _shell(self, text: str, folder: Path, script: Path | None = None) -> None:
        variables = self._variables | ({"0": str(script), "__here": str(script.parent)} if script else {})
        for step in read_steps(text, folder, variables).every_step:
            there = step.folder or folder
            command = Command(step.words, redirections=list(step.redirections))
            for inner in scripts_of([command], there, variables) if script else ():
                if script and self._is_helper(inner, script, is_sourced=step.program in ("source", ".")):
                    self._script(Path(os.path.normpath(inner.path)))
            call = python_call(step)
            # A user's own hook is kept from importing anything from the working folder.
            if call and call.module not in PYTHON_TEST_RUNNERS and self._runs_in_project:
                self._python(call.code, there / "-", [there, *self._python_path()])

    def _is_helper(self, inner: Script, script: Path, *, is_sourced: bool) -> bool:
        path = Path(os.path.normpath(inner.path))
        is_beside = path.is_relative_to(script.parent)
        if inner.is_on_path or not (is_beside or self._hook.scope == "project"):
            return False
        is_installed = not {".venv", "venv", "node_modules"}.isdisjoint(path.parts)
        is_near = is_beside or (self._hook.event in _GUARDING and self._places.in_project(path))
        is_library = is_sourced and path.suffix in (".sh", ".bash")  # never the project under test
        return is_near and not is_installed and (is_library or self._follows(path, script.parent))

    def _python_path(self) -> list[Path]:
        folders = filter(None, self._launch.variables.get("PYTHONPATH", "").split(":"))
        return [Path(os.path.normpath(self._launch.folder / folder)) for folder in folders]

    def _python(self, text: str, path: Path, search: list[Path]) -> None:
        search = list(dict.fromkeys([*search, *import_folders(text, path.parent, self._launch.folder)]))
        for folder in search:
            if folder not in self.found.modules:
                self.found.modules[folder] = set(_STANDARD)
                self._modules(_module_files(folder, _STANDARD), search)
        for level, parts in python_imports(text):
            for folder in path.parents[level - 1 : level] if level else search:
                if self._follows(folder / parts[0], folder):
                    self.found.modules.setdefault(folder, set()).add(parts[0])
                    for count, name in enumerate(parts):
                        self._modules(_module_files(folder.joinpath(*parts[:count]), {name}), search)

    def _modules(self, paths: Iterable[Path], search: list[Path]) -> None:
        for path in paths:
            if (text := self._take(path)) and path.suffix == ".py":
                self._python(text, path, search)


def _module_files(folder: Path, names: Container[str]) -> Iterator[Path]:
    for entry in _listed(folder):
        if entry.partition(".")[0] in names:
            inside = [f"{entry}/{name}" for name in _listed(folder / entry)]
            yield from (folder / name for name in (entry, *inside) if _MODULE_FILE.fullmatch(name))


def _listed(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208
    except (OSError, ValueError):
        return []
