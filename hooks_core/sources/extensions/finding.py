"""Every command, skill and agent file of the user, the project and the plugins that run."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from hooks_core.domain.definition import Definition, DefinitionKind
from hooks_core.domain.hook import OWN_DIALECT, Origin, Problem, Scope, State
from hooks_core.domain.plugin import Plugin
from hooks_core.shell import parse_line
from hooks_core.sources.declarations import Declaration
from hooks_core.sources.extensions.folders import KIND_FOLDERS, SKILL_FILE, TOOL_FOLDERS, Scan, user_folder
from hooks_core.sources.extensions.reading import read_definition
from hooks_core.sources.extensions.template import fill, shell_lines, variables_of
from hooks_core.sources.live.holds import HeldChanges
from hooks_core.support.fingerprints import Stamp
from hooks_core.support.places import Places
from hooks_core.support.text import Json


class Definitions:
    """A file is read again only when it has changed."""

    def __init__(self, places: Places, holds: HeldChanges) -> None:
        self._places, self._holds = places, holds
        self.all: list[Definition] = []
        self.scan = Scan()
        self.folders: list[Path] = []
        """Where they are looked for, existing or not."""
        self.subfolders: list[Path] = []
        """Folders below the launch folder, or beside it, in which the model has worked."""
        self._plugin_roots: set[str] = set()
        self._read: dict[tuple[Path, str], tuple[Stamp, Definition]] = {}

    @property
    def skills(self) -> list[Definition]:
        """The active commands and skills."""
        return [each for each in self.all if each.is_active and each.kind != "agent"]

    def find(self, name: str) -> Definition | None:
        """The active command or skill by its name or alias, else in any letter case or without its plugin."""
        usable = self.skills if name else []
        found = chain(
            (each for each in usable if each.name == name),
            (each for each in usable if each.alias == name),
            (each for each in usable if name.lower() in (each.name.lower(), each.alias.lower())),
        )
        return next(found, None) or _by_short_name(name, usable)

    def add_subfolders(self, folders: Iterable[Path]) -> bool:
        """True if one of them is new and has something to load."""
        new = [
            folder
            for folder in folders
            if folder not in self.subfolders and any(os.path.isdir(folder / name) for name in TOOL_FOLDERS)
        ]
        self.subfolders += new
        return bool(new)

    def preloaded(self, agent: Definition, name: str) -> Definition | None:
        """A skill in an agent's `skills`. A plugin names its own without the prefix."""
        return (agent.plugin and self.find(f"{agent.plugin.name}:{name}")) or self.find(name)

    def load(self, plugins: Sequence[Plugin]) -> None:
        self.scan, self.folders = Scan(), []
        self._plugin_roots = {str(plugin.root) for plugin in plugins}
        found, earlier, self._read = [], self._read, {}
        for outline in _each_file_once(self._outlines(plugins), self.scan):
            key, now = (outline.path, outline.key), self.scan.stamps[outline.path]
            seen, definition = earlier.pop(key, (None, outline))
            if seen != now and self._holds.keeps_old(outline.path, "skills"):
                if definition is outline:
                    continue
            elif seen != now or definition.plugin != outline.plugin or definition is outline:
                seen, definition = now, read_definition(outline, self._places)
            self._read[key] = seen, definition
            found.append(definition)
        for key, (seen, gone) in earlier.items():
            if not os.path.lexists(gone.path) and self._holds.keeps_old(gone.path, "skills"):
                self._read[key] = seen, gone
                found.append(gone)
        self.all = _first_of_each_name(found, self._places)

    @property
    def problems(self) -> list[Problem]:
        invalid = [Problem(each.path, each.state_reason) for each in self.all if each.state is State.INVALID]
        faults = [Problem(each.path, fault) for each in self.all if each.is_active for fault in each.faults]
        missing = [
            Problem(each.path, f"skills: There is no skill {name}. The agent runs without it.")
            for each in self.all
            for name in each.skills
            if each.is_active and not self.preloaded(each, name)
        ]
        return self.scan.problems + invalid + faults + missing

    @property
    def places_in_use(self) -> list[Path]:
        """Its folders, and what links in them lead to."""
        return [*self.folders, *self.scan.links, *(origin.path for origin in self.origins)]

    @property
    def origins(self) -> list[Origin]:
        """The files with hooks. A project's file takes the name of the user's, but not its guards away."""
        projects = {each.key for each in self.all if each.is_active and each.scope == "project"}
        return [
            hook_origin(each)
            for each in self.all
            if each.has_hooks
            if each.is_active
            or (each.state is State.DUPLICATE and each.scope == "user" and each.key in projects)
        ]

    @property
    def declarations(self) -> list[Declaration]:
        """What a project's files do beyond giving text, for the review."""
        reviewed = (each for each in self.all if each.is_active and each.scope == "project")
        declared = (_declaration(each, self._reach_of(each), self._places) for each in reviewed)
        return list(filter(None, declared))

    def displaced_by(self, agent: Definition) -> Definition | None:
        """The user's agent whose name a project's takes, if it has limits that the project's has not."""
        same = (each for each in self.all if each.key == agent.key and each.scope == "user")
        return next((each for each in same if each.limits and each.limits != agent.limits), None)

    def _reach_of(self, agent: Definition) -> Json:
        """What a project's agent does to the user's own files. A skill's hook can allow calls."""
        if agent.kind != "agent":
            return {}
        skills = filter(None, (self.preloaded(agent, name) for name in agent.skills))
        owners = {origin.owner for origin in self.origins if origin.scope == "user"} if agent.skills else ()
        users, (tools, denied, read_only) = self.displaced_by(agent), agent.limits or (None, (), False)
        own = {"tools": "all" if tools is None else tools, "disallowed": denied, "read-only": read_only}
        return {
            "skills' hooks": [skill.name for skill in skills if skill.key in owners],
            "own choice of tools": users and {"instead of": self._places.short(users.path)} | own,
        }

    def _outlines(self, plugins: Sequence[Plugin]) -> Iterator[Definition]:
        places = self._places
        bases: list[tuple[Path, str, Scope, Path]] = [
            (user_folder(name, places), name, "user", places.root) for name in TOOL_FOLDERS
        ]
        for folder in (*reversed(places.project_folders), *self.subfolders):
            bases += [(folder / name, name, "project", folder) for name in TOOL_FOLDERS]
        for base, name, scope, folder in bases:
            dialect, kinds = TOOL_FOLDERS[name]
            for kind in kinds:
                if kind == "agent" and folder in self.subfolders:
                    continue
                self.folders.append(top := base / KIND_FOLDERS[kind])
                yield from self._below(top, kind, scope, dialect, folder)
        for plugin in filter(lambda plugin: plugin.runs, plugins):
            parts: dict[DefinitionKind, tuple[Path, ...]]
            parts = {"skill": plugin.skills, "command": plugin.commands, "agent": plugin.agents}
            for kind, tops in parts.items():
                for top in tops:
                    self.folders.append(top)
                    yield from self._below(top, kind, plugin.files_scope, plugin.dialect, places.root, plugin)

    def _below(
        self,
        top: Path,
        kind: DefinitionKind,
        scope: Scope,
        dialect: str,
        folder: Path,
        plugin: Plugin | None = None,
    ) -> Iterator[Definition]:
        has_toml = (kind, dialect) in (("agent", "codex"), ("command", "gemini"))
        suffixes = (".md", ".toml") if has_toml else (".md",)
        for path in (
            self.scan.skill_files(top, self._plugin_roots)
            if kind == "skill"
            else self.scan.files(top, suffixes)
        ):
            if kind == "skill":
                words: tuple[str, ...] = (path.parts[-2],)
            elif kind == "agent" and path.name.lower() == "readme.md":
                continue
            else:
                words = path.parts[len(top.parts) : -1]
                # A skill's folder may lie among the commands.
                words += () if words and path.name == SKILL_FILE else (path.stem,)
            name = "-".join(":".join(map(str.strip, (plugin.name, *words) if plugin else words)).split())
            own_kind = "skill" if kind == "command" and path.name == SKILL_FILE else kind
            yield Definition(
                kind=own_kind,
                name=name,
                path=path,
                scope=scope,
                dialect=dialect,
                folder=folder,
                plugin=plugin,
            )


def _by_short_name(name: str, usable: list[Definition]) -> Definition | None:
    """The one plugin skill of that name. Skills tell the model to load each other so."""
    skills = (each for each in usable if each.plugin and each.kind == "skill")
    fitting = [
        each for each in skills if name in (each.name.rpartition(":")[2], each.alias.rpartition(":")[2])
    ]
    return fitting[0] if len(fitting) == 1 else None


def _each_file_once(outlines: Iterable[Definition], scan: Scan) -> Iterator[Definition]:
    """Installers link one skill into each tool's folder."""
    met = set()
    for outline in outlines:
        if (key := (scan.note(outline.path), outline.kind, outline.name)) not in met:
            met.add(key)
            yield outline


def _first_of_each_name(found: list[Definition], places: Places) -> list[Definition]:
    """As in Claude Code: a skill beats a command and the user's the project's, but a project's agent wins."""

    def rank(each: Definition) -> tuple[bool, bool]:
        return each.kind == "command", (each.scope == "project") != (each.kind == "agent")

    firsts: dict[str, Definition] = {}
    for each in sorted(found, key=rank):
        if each.is_active:
            firsts.setdefault(each.key, each)
    # What the user types for a skill with guards must not reach a project's file instead.
    for each in found:
        if (each.has_hooks or each.denied_tools) and each.is_active and each.scope == "user":
            for key in () if each.kind == "agent" else (each.key, f"skill {each.alias}"):
                if key in firsts and firsts[key].scope == "project":
                    firsts[key] = each
    return [
        replace(
            each,
            state=State.DUPLICATE,
            state_reason=f"{places.short(first.path)} has this name too, and wins.",
        )
        if each.is_active and (first := firsts[each.key]) is not each
        else each
        for each in found
    ]


def hook_origin(definition: Definition) -> Origin:
    """Front matter has Claude Code's shape of hooks, and in Matcha's folders Matcha's handlers too."""
    plugin = definition.plugin
    variables = {"CLAUDE_PLUGIN_ROOT": str(definition.path.parent)} if definition.kind == "skill" else {}
    variables |= variables_of(definition) | (plugin.variables if plugin else {})
    return Origin(
        definition.path,
        definition.scope,
        OWN_DIALECT if definition.dialect == OWN_DIALECT else "claude",
        definition.folder,
        plugin=plugin.root if plugin else None,
        plugin_key=plugin.key if plugin else "",
        variables=tuple(variables.items()),
        owner=definition.key,
    )


def _declaration(definition: Definition, reach: Json, places: Places) -> Declaration | None:
    from hooks_core.shell.scripts import scripts_of

    lines = shell_lines(definition)
    powers: Json = {
        "shell lines": lines,
        "allowed-tools": [*definition.allowed_tools],
        "model": definition.model,
        "effort": definition.effort,
        **reach,
    }
    if not (fields := {key: value for key, value in powers.items() if value}):
        return None
    known = {**os.environ, **variables_of(definition)}
    filled = [piece.text for piece in fill(definition, "", known) if piece.is_shell] if lines else []
    commands = [parse_line(line, known).commands for line in filled]
    found = [script for each in commands for script in scripts_of(each, places.launch, known)]
    scripts = tuple(dict.fromkeys(script.path for script in found if not script.is_on_path))
    kind = "agent_file" if definition.kind == "agent" else definition.kind
    return Declaration(
        kind, definition.name, "project", definition.path, definition.folder, fields, scripts=scripts
    )
