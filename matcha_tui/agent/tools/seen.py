"""The files that one agent has read or written, so that it overwrites nothing that it has not seen."""

import os
from pathlib import Path

from hooks_core.support.files import text_if_small
from hooks_core.support.fingerprints import Stamp, stamp
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import unified_diff

_DIFF_LIMIT = 4_000
_WATCHED = 200
_COMPARED_BYTES = 1 << 24


@lazy_dataclass(frozen=True)
class _Sight:
    text_hash: int
    stamp: Stamp


def _hash(text: str) -> int:
    return hash(text.replace("\r\n", "\n"))


class SeenFiles:
    def __init__(self) -> None:
        self._seen: dict[str, _Sight] = {}

    def note(self, path: Path, text: str) -> None:
        real = os.path.realpath(path)
        self._seen.pop(real, None)  # the latest come last
        self._seen[real] = _Sight(_hash(text), stamp(Path(real)))

    def has_read(self, path: Path) -> bool:
        return os.path.realpath(path) in self._seen

    def is_current(self, path: Path, text: str) -> bool:
        sight = self._seen.get(os.path.realpath(path))
        return sight is not None and sight.text_hash == _hash(text)

    def rewritten(self, path: Path, written: str) -> str:
        """What to tell the agent if the hooks after its write have left something else in the file."""
        if (now := text_if_small(path, _COMPARED_BYTES)) == written.removeprefix("\ufeff"):
            return ""
        if now is None:
            return f"A hook then removed {path}."
        diff = unified_diff(written, now, context=0)
        if not diff or len(diff) > _DIFF_LIMIT:
            return f"A hook then changed {path}. Read it again before you change it."
        if self.is_current(path, written):
            self.note(path, now)
        return f"A hook then changed {path}:\n{diff}"

    def take_news(self) -> list[str]:
        """A reminder of the files that have changed since the agent saw them, once for each change."""
        changed = []
        for path, sight in list(self._seen.items())[-_WATCHED:]:
            if (latest := stamp(Path(path))) != sight.stamp:
                self._seen[path] = _Sight(sight.text_hash, latest)
                now = text_if_small(Path(path), _COMPARED_BYTES)
                if now is not None and _hash(now) != sight.text_hash:
                    changed.append(path)
        text = "A hook, a command or the user has changed these since you saw them. Read before you edit:"
        return ["\n".join([text, *changed])] if changed else []
