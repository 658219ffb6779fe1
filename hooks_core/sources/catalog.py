"""Everything that would fire here, kept current."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hooks_core.dialects.common.plugins import PluginReader
from hooks_core.domain.definition import Definition
from hooks_core.domain.events import EventName
from hooks_core.domain.hook import Hook, Origin, Problem
from hooks_core.domain.plugin import Plugin
from hooks_core.sources.allow.declared import load_allow_rules, saved_file
from hooks_core.sources.declarations import Declaration, declaration_files, load_declarations
from hooks_core.sources.extensions.finding import Definitions
from hooks_core.sources.foreign_servers import foreign_servers
from hooks_core.sources.hook_files.discovery import discover
from hooks_core.sources.hook_files.last_good import HookFiles
from hooks_core.sources.live.holds import HeldChanges
from hooks_core.sources.live.lost_guards import LostGuards
from hooks_core.sources.plugins.finding import PluginFinder
from hooks_core.sources.plugins.trusting import apply_switches
from hooks_core.sources.preferences import Preferences, preferences_file, read_preferences
from hooks_core.sources.resolve import Resolution, Resolver
from hooks_core.sources.settings import HookSettings, hook_settings, read_user_config
from hooks_core.sources.trust.compare import project_scripts
from hooks_core.sources.trust.grants import (
    Grant,
    corrupt_message,
    grant_of,
    read_grants,
    renew_grants,
    trusted_always,
)
from hooks_core.sources.trust.protection import is_protected, protected_paths
from hooks_core.support.errors import HookNotFoundError, UnreadableFileError
from hooks_core.support.fingerprints import Stamp, any_changed, content, stamp
from hooks_core.support.places import Places
from hooks_core.support.text import Json

if TYPE_CHECKING:
    from hooks_core.sources.trust.imports import LoadedCode


class Catalog:
    def __init__(
        self,
        places: Places,
        *,
        on_change: Callable[[], None] = lambda: None,
        full_access: bool = False,
        only: Sequence[Origin] = (),
    ) -> None:
        self.places = places
        self.full_access = full_access
        self.settings = HookSettings()
        self.resolution = Resolution()
        self.origins: list[Origin] = []
        self.preferences = Preferences()
        self.trusted_always: Path | None = None
        """The folder, this one or one above, that is trusted whatever changes."""
        self._on_change, self._only = on_change, only
        self._files = HookFiles(places)
        self._plugin_documents: dict[Path, Json] = {}
        self._by_event: dict[EventName, list[Hook]] = {}
        self._stamps: dict[Path, Stamp] = {}
        self._code: list[LoadedCode] | None = None
        self.lost_guards = LostGuards(places)
        self.holds = HeldChanges()
        self.definitions = Definitions(places, self.holds)
        """Commands, skills and agent files."""
        self._load()

    @property
    def hooks(self) -> list[Hook]:
        """Every entry of every file, in hook order."""
        return self.resolution.hooks

    @property
    def declarations(self) -> list[Declaration]:
        return self.resolution.declarations

    @property
    def plugins(self) -> list[Plugin]:
        """Every plugin that was found, whatever its state."""
        return self.resolution.plugins

    @property
    def problems(self) -> list[Problem]:
        return self.resolution.problems

    @property
    def added_paths(self) -> list[Path]:
        return [Path(path) for path in self.preferences.added_paths]

    @property
    def awaiting_review(self) -> list[Hook | Declaration]:
        everything: list[Hook | Declaration] = [*self.hooks, *self.declarations]
        if self.full_access:  # where nothing needs allowing
            everything = [entry for entry in everything if isinstance(entry, Hook) or entry.kind != "allow"]
        return [entry for entry in everything if entry.state.awaits_review]

    @property
    def watched(self) -> list[Path]:
        """Every file and folder, existing or not, whose change could change the catalog."""
        return list(self._stamps)

    def for_event(self, name: EventName) -> list[Hook]:
        return self._by_event.get(name, [])

    def get(self, hook_id: str) -> Hook:
        if hook := next((hook for hook in self.hooks if hook.id == hook_id), None):
            return hook
        raise HookNotFoundError

    def why_limited(self, definition: Definition) -> str:
        """Which parts of a project's file wait for the review; empty if none does."""
        if definition.scope == "project":
            for declared in self.declarations:
                if declared.source == definition.path and declared.state.awaits_review:
                    parts = [key for key in declared.fields if key != "shell lines" or not self.full_access]
                    without = (
                        f"The {definition.title} is not trusted, and runs without its {', '.join(parts)}."
                    )
                    return f"{without} Review it with /hooks-trust." if parts else ""
        return ""

    def to_json(self) -> Json:
        return {
            "hooks": [hook.to_json() for hook in self.hooks],
            "problems": [problem.to_json() for problem in self.problems],
        }

    def reload(self, *, from_outside: bool = False) -> bool:
        """Read everything again. True if anything is different. ConfigChange hooks judge outside changes."""
        if not os.path.isdir(self.places.root):
            return False  # its hooks hold until the project's folder is back
        before = self.resolution, self.definitions.all
        self.holds.is_on = from_outside and any(hook.runs for hook in self.for_event(EventName.CONFIG_CHANGE))
        self._load()
        if changed := (self.resolution, self.definitions.all) != before:
            self._on_change()
        return changed

    def is_stale(self) -> bool:
        return self.definitions.scan.is_stale() or any_changed(self._stamps)

    def still_holds(self, hook: Hook) -> bool:
        """Whether the hook's trust is what it was at the last load. Ask before each run."""
        if self.full_access or self._only or (scripts := self.resolution.scripts.get(hook.id)) is None:
            return True
        same_grants = stamp(self.places.trust_file) == self._stamps[self.places.trust_file]
        now = {path: content(path).digest for path in project_scripts(hook, self.places)}
        return same_grants and now == scripts

    def is_protected(self, path: Path, below: bool = False) -> bool:
        """Whether changing `path` could change what runs here. With `below`, what it holds counts too."""
        forms = (Path(os.path.normpath(path)), Path(os.path.realpath(path)))
        is_module = any(code.would_load(form) for code in self.loaded_code() for form in forms)
        return is_module or is_protected(path, self.places, self.protected_paths(), below=below)

    def loaded_code(self) -> "list[LoadedCode]":
        """What each hook loads besides its scripts, as of the last load."""
        if self._code is None:
            from hooks_core.sources.trust.imports import loaded_code

            self._code = [loaded_code(hook, self.places) for hook in self.hooks if hook.launch]
        return self._code

    def protected_paths(self) -> list[Path]:
        """The files and folders, existing or not, that decide what hooks, servers or git will run."""
        scripts = [script for hook in self.hooks if hook.launch for script in hook.launch.scripts]
        scripts += [path for code in self.loaded_code() for path in code.files]
        return protected_paths(
            self.places, [*self._stamps, *self.added_paths, *self.definitions.places_in_use, *scripts]
        )

    def _load(self) -> None:
        places = self.places
        # Stamps are taken before reading, so that a save in between leaves the catalog stale.
        fixed = [places.config_file, places.trust_file, preferences_file(places), saved_file(places)]
        stamps = {path: stamp(path) for path in fixed + [path for path, _ in declaration_files(places)]}
        config, config_problems = read_user_config(places)
        self.settings, setting_problems = hook_settings(config, places)
        if self._only:
            self._load_only(self._only)
        else:
            stamps |= self._load_all(config, config_problems + setting_problems)
        compared = self.resolution.comparisons
        scripts = [places.base / name for one in compared for name in one.candidate.now.scripts]
        self._stamps = {path: stamp(path) for path in scripts} | stamps
        self._code = None
        self.settle_guards()

    def settle_guards(self) -> None:
        """Bring in what tool calls did to the guards, which in Full access is their right."""
        hooks, lost = self.hooks, self.lost_guards
        if not self.full_access:
            self.resolution.inactive_guards += lost.still_missing(self.resolution)
            doubted = {hook.id for hook in hooks if hook.id in lost.touched and hook.on_failure == "continue"}
            hooks = [replace(hook, on_failure="ask") if hook.id in doubted else hook for hook in hooks]
        self._by_event = {name: [hook for hook in hooks if name in hook.triggers] for name in EventName}

    def _load_all(self, config: Json, problems: list[Problem]) -> dict[Path, Stamp]:
        """Returns the stamps of the places where it looked for hook files."""
        places = self.places
        try:
            self.preferences = read_preferences(places)
        except UnreadableFileError as error:
            problems.append(Problem(preferences_file(places), str(error)))
        try:
            grants = read_grants(places)
        except UnreadableFileError as error:
            grants = {}
            problems.append(Problem(places.trust_file, corrupt_message(error)))
        grant, reader = grant_of(grants, places), PluginReader(self._plugin_documents)
        plugins = PluginFinder(places, self.preferences, self.settings, grant, reader).find()
        found = discover(places, self.preferences, plugins.hook_files)
        stamps = {path: stamp(path) for path in (*found.folders, *(origin.path for origin in found.origins))}
        of_others = foreign_servers(self.settings, places, reader) + plugins.declarations(places)
        declarations, declaration_problems = load_declarations(config, places, of_others)
        declarations += load_allow_rules(config, found.origins, self.settings, places, declaration_problems)
        self.trusted_always = trusted_always(grants, places)
        self.definitions.load(plugins.plugins)
        self._resolve(found.origins, declarations, grant)
        same = [one for one in self.resolution.comparisons if one.status == "unchanged"]
        renew_grants([(one.reviewed, one.candidate.now) for one in same if one.reviewed], places)
        apply_switches(plugins.plugins, self.resolution, places, self.full_access)
        if any(now.runs != before.runs for now, before in zip(self.plugins, plugins.plugins, strict=True)):
            self.definitions.load(self.plugins)
        self.resolution.problems[:0] = problems + reader.problems + found.problems + declaration_problems
        return stamps | reader.stamps

    def _load_only(self, origins: Sequence[Origin]) -> None:
        # The file was named on purpose, so the user's off switches do not apply to it.
        self.settings = HookSettings(default_timeout=self.settings.default_timeout, halt=self.settings.halt)
        self._resolve(list(origins), [], Grant())
        if not self.origins:
            self.resolution.problems.append(Problem(origins[0].path, "There is no such file."))

    def _resolve(self, origins: list[Origin], declarations: list[Declaration], grant: Grant) -> None:
        files = self._files.read([*origins, *self.definitions.origins], self.settings, self.holds)
        self.origins = [file.origin for file in files]
        self.resolution = Resolver(
            places=self.places,
            settings=self.settings,
            user_switches=self.preferences.switches,
            grant=grant,
            trusts_everything=bool(self._only or self.trusted_always),
            full_access=self.full_access,
        ).resolve(files, [*declarations, *self.definitions.declarations])
        known = {problem.file for problem in self.problems if problem.file in self.resolution.broken}
        self.problems.extend(problem for problem in self.definitions.problems if problem.file not in known)
