"""One consistent picture of every hook, server and agent, each with its state."""

from dataclasses import field, replace
from pathlib import Path
from typing import TypeVar

from hooks_core.domain.hook import Entry, Hook, Origin, Problem, State
from hooks_core.domain.plugin import Plugin
from hooks_core.sources.declarations import Declaration
from hooks_core.sources.hook_files.loader import LoadedFile, build_hooks, content_of
from hooks_core.sources.settings import HookSettings
from hooks_core.sources.states import Off, is_guard, mark_duplicates, switched_off, trust_state
from hooks_core.sources.trust.compare import (
    Candidate,
    TrustComparison,
    candidate_of,
    compare,
    project_scripts,
    stored_name,
)
from hooks_core.sources.trust.grants import Grant, Granted
from hooks_core.support.fingerprints import MISSING
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places

RUNS_UNTRUSTED = "It is not trusted, and runs because this session has Full access."
_OFF_IN_FILE = 'Its file has "enabled": false.'
_HIDDEN_BY_FAULT = "Its file changed since it was trusted, and now has a fault that keeps it from loading."

Reviewable = TypeVar("Reviewable", Hook, Declaration)


@lazy_dataclass(frozen=True)
class InactiveGuard:
    """A trusted guard that no longer runs, through no choice of the user's."""

    reviewed: Hook
    current: Hook | None
    """None if a fault in its file hides it."""
    reason: str
    is_lost: bool = False
    """It went while a tool call or a job ran."""


@lazy_dataclass()
class Resolution:
    hooks: list[Hook] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    plugins: list[Plugin] = field(default_factory=list)
    comparisons: list[TrustComparison] = field(default_factory=list)
    removed: list[Granted] = field(default_factory=list)
    inactive_guards: list[InactiveGuard] = field(default_factory=list)
    broken: list[Path] = field(default_factory=list)
    """Hook files that do not parse."""
    scripts: dict[str, dict[Path, str]] = field(default_factory=dict)
    """By hook id, the project files that it runs and their digests, to check before each run."""


@lazy_dataclass(frozen=True, kw_only=True)
class Resolver:
    places: Places
    settings: HookSettings
    user_switches: dict[str, bool]
    grant: Grant
    trusts_everything: bool
    full_access: bool

    def resolve(self, files: list[LoadedFile], declarations: list[Declaration]) -> Resolution:
        hooks = [self._with_granted_modules(hook) for file in files for hook in file.hooks]
        switches = [(file.origin, file.switch) for file in files if file.switch.says_anything]
        offs = {hook.id: switched_off(hook, switches, self.places) for hook in hooks}
        resolution = Resolution(
            problems=self._problems(files, hooks), broken=[f.origin.path for f in files if f.is_broken]
        )
        candidates = [self._hook_candidate(hook, offs[hook.id], resolution) for hook in hooks]
        candidates += [self._declared_candidate(declaration) for declaration in declarations]
        resolution.comparisons, resolution.removed = compare(
            [found for found in candidates if found], self.grant.items, self.places
        )
        doubted = {
            id(comparison.candidate.subject): comparison
            for comparison in resolution.comparisons
            if comparison.status != "unchanged" and not self.trusts_everything
        }
        settled = [self._settle(hook, offs[hook.id], doubted.get(id(hook))) for hook in hooks]
        resolution.hooks = mark_duplicates(settled, self.places)
        resolution.declarations = [
            _awaiting_review(found, doubted[id(found)]) if id(found) in doubted else found
            for found in declarations
        ]
        if not (self.trusts_everything or self.full_access):
            resolution.inactive_guards = self._inactive_guards(resolution, files, offs)
        return resolution

    def _with_granted_modules(self, hook: Hook) -> Hook:
        """A user's `python -m x` gets the project's `x` only if a grant lists that file for this hook."""
        if not ((launch := hook.launch) and launch.namesakes):
            return hook
        name, entry = stored_name(launch.namesakes[0], self.places), content_of(hook)
        if not any(item.entry == entry and name in item.scripts for item in self.grant.items):
            return hook
        return replace(hook, launch=replace(launch, scripts=launch.scripts + launch.namesakes))

    def _problems(self, files: list[LoadedFile], hooks: list[Hook]) -> list[Problem]:
        wanted = [
            file for file in files if file.origin.managed or not self.settings.why_off(file.origin.dialect)
        ]
        problems = [problem for file in wanted for problem in file.problems]
        firsts: dict[tuple[str, str], Hook] = {}
        for hook in hooks:
            first = firsts.setdefault((hook.scope, hook.name), hook) if hook.is_own and hook.name else hook
            if first is not hook:
                taken = f'The name "{hook.name}" is also used in {self.places.short(first.source)}'
                problems.append(Problem(hook.source, f"{hook.entry.place}: {taken}. Both run; rename one."))
        return problems

    def _hook_candidate(self, hook: Hook, off: Off | None, resolution: Resolution) -> Candidate | None:
        scripts = project_scripts(hook, self.places)
        found = candidate_of(hook, scripts, hook.enabled and not (off and off.by_project), self.places)
        if found or scripts:
            digests = found.now.scripts if found else {}
            resolution.scripts[hook.id] = {
                path: digests.get(stored_name(path, self.places), MISSING) for path in scripts
            }
        return found

    def _declared_candidate(self, declaration: Declaration) -> Candidate | None:
        if declaration.state is not State.ACTIVE:
            return None
        return candidate_of(declaration, project_scripts(declaration, self.places), True, self.places)

    def _settle(self, hook: Hook, off: Off | None, doubt: TrustComparison | None) -> Hook:
        if hook.state is not State.ACTIVE:
            return hook
        if reason := self._why_disabled(hook, off):
            return replace(hook, state=State.DISABLED, state_reason=reason)
        if doubt is None:
            return hook
        if self.full_access:
            return replace(hook, state_reason=RUNS_UNTRUSTED)
        return _awaiting_review(hook, doubt)

    def _why_disabled(self, hook: Hook, off: Off | None) -> str:
        if hook.origin.managed:
            return off.reason if off else "" if hook.enabled else _OFF_IN_FILE
        if reason := self.settings.why_off(hook.dialect) or (off.reason if off else ""):
            return reason
        if hook.id in self.user_switches:
            return "" if self.user_switches[hook.id] else "You switched it off."
        return "" if hook.enabled else _OFF_IN_FILE

    def _inactive_guards(
        self, resolution: Resolution, files: list[LoadedFile], offs: dict[str, Off | None]
    ) -> list[InactiveGuard]:
        settled = {hook.id: hook for hook in resolution.hooks}
        found = []
        for comparison in resolution.comparisons:
            subject = comparison.candidate.subject
            if not (isinstance(subject, Hook) and comparison.reviewed and comparison.status == "changed"):
                continue
            current, off = settled[subject.id], offs[subject.id]
            by_user = self.user_switches.get(current.id) is False or (off and not off.by_project)
            if not (current.runs or by_user) and (guard := self._guard(comparison.reviewed, current.origin)):
                found.append(InactiveGuard(guard, current, trust_state(comparison)[1]))
        faulty = [file.origin for file in files if file.is_broken or file.has_gaps]
        origins = {stored_name(origin.path, self.places): origin for origin in faulty}
        for item in resolution.removed:
            if item.file in origins and (guard := self._guard(item, origins[item.file])):
                found.append(InactiveGuard(guard, None, _HIDDEN_BY_FAULT))
        return found

    def _guard(self, item: Granted, origin: Origin) -> Hook | None:
        """The reviewed hook, if it was a guard or a gate that was running."""
        if item.kind != "hook":
            return None
        (hook,) = build_hooks([Entry(*item.parts)], origin, self.places, self.settings)
        was_on = self.user_switches.get(hook.id, item.enabled) and not self.settings.why_off(hook.dialect)
        return hook if was_on and is_guard(hook) else None


def _awaiting_review(entry: Reviewable, doubt: TrustComparison) -> Reviewable:
    state, reason = trust_state(doubt)
    return replace(entry, state=state, state_reason=reason)
