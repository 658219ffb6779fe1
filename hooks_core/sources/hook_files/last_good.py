"""Reading every hook file, and remembering the last good hooks of one that breaks."""

import hashlib
import os
from dataclasses import replace

from hooks_core.domain.events import EventName
from hooks_core.domain.hook import Entry, Hook, Origin, Problem, permission_rule
from hooks_core.sources.hook_files.loader import LoadedFile, load_file
from hooks_core.sources.live.holds import HeldChanges, config_source
from hooks_core.sources.settings import HookSettings
from hooks_core.support.documents import read_bytes
from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.places import Places
from hooks_core.support.text import count


class HookFiles:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._last_good: dict[Origin, tuple[object, LoadedFile]] = {}

    def read(self, origins: list[Origin], settings: HookSettings, holds: HeldChanges) -> list[LoadedFile]:
        """The files that exist. One is loaded again only if it, or where its scripts are, is different."""
        files = [file for origin in origins if (file := self._unless_held(origin, settings, holds))]
        present = {file.origin for file in files}
        self._last_good = {origin: kept for origin, kept in self._last_good.items() if origin in present}
        return files

    def _unless_held(self, origin: Origin, settings: HookSettings, holds: HeldChanges) -> LoadedFile | None:
        before = self._last_good.get(origin)
        file = self._read(origin, settings)
        after = self._last_good.get(origin) if file else None
        is_same = (before and before[0]) == (after and after[0])
        if is_same or not holds.keeps_old(origin.path, config_source(origin)):
            return file
        self._last_good.pop(origin, None)
        self._last_good |= {origin: before} if before else {}
        return before[1] if before else None

    def _read(self, origin: Origin, settings: HookSettings) -> LoadedFile | None:
        seen, loaded = self._last_good.get(origin, (None, LoadedFile(origin)))
        try:
            data = read_bytes(origin.path)
            if seen != (data, settings) or _scripts_moved(loaded):
                loaded = load_file(origin, data, self._places, settings)
                self._last_good[origin] = (data, settings), loaded
        except FileNotFoundError:
            if not os.path.islink(origin.path):
                return None
            gone = Problem(origin.path, "It links to a file that is gone. Mend the link, or delete it.")
            return LoadedFile(origin, problems=[gone])
        except UnreadableFileError as error:
            kept = f" Matcha keeps its last good hooks ({count(len(loaded.hooks), 'hook')})."
            problem = Problem(origin.path, f"{error}{kept if loaded.hooks else ''}")
            if origin.managed and not origin.plugin and seen is None:
                loaded = LoadedFile(origin, _stand_in_guards(origin))
            return replace(loaded, problems=[problem], is_broken=True)
        return loaded


def _stand_in_guards(origin: Origin) -> list[Hook]:
    """What a managed file forbids cannot be known while it is broken, so nothing goes ahead."""
    reason = f"The managed file {origin.path} cannot be read. Ask your administrator to mend it."
    guards = []
    for event in (EventName.USER_PROMPT_SUBMIT, EventName.PRE_TOOL_USE):
        entry = Entry(event, None, {"type": "block", "reason": reason})
        guard = permission_rule(entry, origin, label="Managed settings", reason=reason)
        guards.append(
            replace(guard, id=hashlib.sha256(os.fsencode(f"{origin.path}{event}")).hexdigest()[:12])
        )
    return guards


def _scripts_moved(loaded: LoadedFile) -> bool:
    """A script that appears beside its hook file, or leaves it, changes what a relative path means."""
    launches = [hook.launch for hook in loaded.hooks if hook.launch]
    lookups = {lookup for launch in launches for lookup in launch.lookups}
    return any(os.path.isfile(path) != was_there for path, was_there in lookups)
