"""Guards that a tool call removed or broke. Whatever the user removes between calls is meant to go."""

from hooks_core.domain.hook import Hook
from hooks_core.sources.resolve import InactiveGuard, Resolution
from hooks_core.sources.states import is_guard
from hooks_core.support.fingerprints import Stamp, stamp
from hooks_core.support.lazy_dataclass import lazy_dataclass


@lazy_dataclass(frozen=True)
class GuardsBefore:
    resolution: Resolution
    stamps: list[tuple[Hook, list[Stamp]]]


def guards_now(resolution: Resolution) -> GuardsBefore:
    return GuardsBefore(resolution, [(hook, _stamps(hook)) for hook in resolution.hooks if is_guard(hook)])


def _stamps(hook: Hook) -> list[Stamp]:
    return [stamp(script) for script in hook.launch.scripts] if hook.launch else []


class LostGuards:
    def __init__(self) -> None:
        self.touched: set[str] = set()
        """The ids of the guards whose scripts a call changed. If one then fails, it asks."""
        self._lost: dict[str, InactiveGuard] = {}

    def note(self, before: GuardsBefore, now: Resolution) -> list[InactiveGuard]:
        """Returns those that were lost since `before`."""
        self.touched |= {hook.id for hook, stamps in before.stamps if stamps != _stamps(hook)}
        if now is before.resolution:
            return []
        known, current = {hook.id for hook in before.resolution.hooks}, {hook.id: hook for hook in now.hooks}
        asked_about = {guard.reviewed.id for guard in now.inactive_guards}
        # A hook that was edited and runs on needs no review, or has had it.
        edited = [(h.source, h.event) for h in now.hooks if h.id not in known and _is_hook(h) and is_guard(h)]
        lost = []
        for hook, _ in before.stamps:
            same = current.get(hook.id)
            if hook.id in asked_about or (same and same.runs):
                continue
            if not same and _is_hook(hook) and (hook.source, hook.event) in edited:
                edited.remove((hook.source, hook.event))
                continue
            why = f"A tool call switched it off. {same.state_reason}" if same else "A tool call removed it."
            lost.append(InactiveGuard(hook, None, why, is_lost=True))
        self._lost |= {guard.reviewed.id: guard for guard in lost}
        return lost

    def still_missing(self, now: Resolution) -> list[InactiveGuard]:
        """Forgets those that run again."""
        for hook in now.hooks if self._lost else ():
            if hook.runs:
                self._lost.pop(hook.id, None)
        asked_about = {guard.reviewed.id for guard in now.inactive_guards}
        return [guard for key, guard in self._lost.items() if key not in asked_about]


def _is_hook(hook: Hook) -> bool:
    return not hook.is_permission_rule
