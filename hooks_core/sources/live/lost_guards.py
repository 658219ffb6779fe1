"""Guards that went while a tool call or a job ran. What the user removes at other times is meant to go."""

from pathlib import Path

from hooks_core.domain.hook import Hook
from hooks_core.sources.resolve import InactiveGuard, Resolution
from hooks_core.sources.states import is_guard
from hooks_core.support.fingerprints import Stamp, stamp
from hooks_core.support.places import Places


class LostGuards:
    def __init__(self, places: Places) -> None:
        self._places = places
        self.suspects: list[str] = []
        """The calls and jobs that are running."""
        self.touched: set[str] = set()
        """The ids of the guards whose scripts one of them changed. If one then fails, it asks."""
        self._late_suspect = ""
        self._stamps: dict[str, dict[Path, Stamp]] = {}
        self._lost: dict[str, InactiveGuard] = {}

    def note(self, before: Resolution, now: Resolution, *, is_held: bool) -> list[InactiveGuard]:
        """Returns those lost since `before`. `is_held`: a change still waits for ConfigChange hooks."""
        suspect = self.suspects[-1] if self.suspects else self._late_suspect
        self._late_suspect = suspect if is_held else ""
        for hook in filter(is_guard, now.hooks):
            old = self._stamps.get(hook.id)
            self._stamps[hook.id] = new = {path: stamp(path) for path in old or self._files_of(hook)}
            if suspect and old and old != new:
                self.touched.add(hook.id)
        if now is before or not suspect:
            return []
        known, current = {hook.id for hook in before.hooks}, {hook.id: hook for hook in now.hooks}
        asked_about = {guard.reviewed.id for guard in now.inactive_guards}
        # A hook that was edited and runs on needs no review, or has had it.
        new_hooks = (hook for hook in now.hooks if hook.id not in known and not hook.is_permission_rule)
        edited = [(hook.source, hook.event) for hook in filter(is_guard, new_hooks)]
        lost = []
        for hook in filter(is_guard, before.hooks):
            same = current.get(hook.id)
            if hook.id in asked_about or (same and same.runs):
                continue
            if not (same or hook.is_permission_rule) and (hook.source, hook.event) in edited:
                edited.remove((hook.source, hook.event))
                continue
            why = f"It was {'switched off' if same else 'removed'} while {suspect} ran."
            why += f" {same.state_reason}" if same else ""
            lost.append(InactiveGuard(hook, None, why, is_lost=True))
        self._lost |= {guard.reviewed.id: guard for guard in lost}
        return lost

    def _files_of(self, hook: Hook) -> list[Path]:
        if not (hook.launch and hook.launch.scripts):
            return []
        from hooks_core.sources.trust.imports import loaded_code

        files = [*hook.launch.scripts, *loaded_code(hook, self._places).files]
        # A "type" in the nearest package.json decides whether `require` or `import` works.
        return files + [up / "package.json" for file in files if file.suffix == ".js" for up in file.parents]

    def still_missing(self, now: Resolution) -> list[InactiveGuard]:
        """Forgets those that run again."""
        for hook in now.hooks if self._lost else ():
            if hook.runs:
                self._lost.pop(hook.id, None)
        asked_about = {guard.reviewed.id for guard in now.inactive_guards}
        return [guard for key, guard in self._lost.items() if key not in asked_about]
