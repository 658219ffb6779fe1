"""Changes to the set-up that wait for ConfigChange hooks, or that one has blocked."""

from pathlib import Path

from hooks_core.domain.hook import Origin
from hooks_core.support.fingerprints import Stamp, stamp


def config_source(origin: Origin) -> str:
    if origin.managed:
        return "policy_settings"
    if origin.owner:
        return "skills"
    return "local_settings" if ".local." in origin.path.name else f"{origin.scope}_settings"


class HeldChanges:
    def __init__(self) -> None:
        self.is_on = False
        """Set for a reload after a change from outside, if any hook wants to hear of it."""
        self.waiting: dict[Path, str] = {}
        """Each file that the hooks have yet to hear of, with the event's `source`."""
        self._held: dict[Path, Stamp] = {}
        self._passed: dict[Path, Stamp] = {}

    def keeps_old(self, path: Path, source: str) -> bool:
        """For a file that is not as it was loaded: whether what was loaded stays in force."""
        if not (self.is_on or self._held):
            return False
        now = stamp(path)
        if path in self._passed and self._passed[path] == now:
            return False
        if path in self._held and self._held[path] == now:
            return True
        self._held.pop(path, None)
        self._passed.pop(path, None)
        if not self.is_on:
            return False
        self.waiting[path] = source
        if source != "policy_settings":
            self._held[path] = now
        return path in self._held

    def release(self, path: Path) -> None:
        if path in self._held:
            self._passed[path] = self._held.pop(path)
