"""Which files a tool call changed: the `changed_files` of payloads, and what `paths` is tested on."""

import asyncio
import os
import stat
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from hooks_core.domain import tools
from hooks_core.domain.bus import Bus
from hooks_core.domain.events import AFTER_TOOL_EVENTS, STOP_EVENTS, ToolCall
from hooks_core.domain.facts import Notice
from hooks_core.domain.hook import Hook
from hooks_core.domain.matching import MatcherError, matches
from hooks_core.sources.catalog import Catalog
from hooks_core.support.errors import HookError
from hooks_core.support.fingerprints import signature
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.worktree.snapshot import Snapshot

COMPARED_BYTES = 1 << 20
_CHANGE_NO_FILE = (
    tools.READ,
    tools.GLOB,
    tools.GREP,
    tools.WEB_FETCH,
    tools.ASK_USER,
    tools.EXIT_PLAN,
    tools.CREATE_TASK,
    tools.UPDATE_TASK,
    tools.LIST_TASKS,
    "list_hooks",
)
_CARRY_CHANGES = AFTER_TOOL_EVENTS | STOP_EVENTS


@lazy_dataclass(eq=False)
class Changed:
    paths: tuple[Path, ...] = ()
    """Absolute and sorted. Set when the call ends."""


class ChangeTracker:
    def __init__(self, catalog: Catalog, bus: Bus) -> None:
        self._catalog, self._places, self._bus = catalog, catalog.places, bus
        self._lock = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._running: dict[Changed, set[Path]] = {}
        self._failure = ""
        self._told = ""
        self._closed = False

    def new_turn(self) -> None:
        """Take the first snapshot while the model thinks, so that no call waits for it."""
        if self._snapshot is None and self._is_worth_scanning(ToolCall(tools.SHELL, {})):
            threading.Thread(target=self._scan, daemon=True).start()

    @asynccontextmanager
    async def track(self, call: ToolCall) -> AsyncIterator[Changed]:
        changed = Changed()
        if call.name in (tools.WRITE, tools.EDIT) and (target := tools.target_path(call)):
            target = self._places.launch / target
            before = _file_state(target)
            try:
                yield changed
            finally:
                changed.paths = () if _file_state(target) == before else (target,)
        elif call.name in _CHANGE_NO_FILE or not self._is_worth_scanning(call):
            yield changed
        else:
            async with self._scanning(changed):
                yield changed

    def close(self) -> None:
        self._closed = True
        # A look that is under way sees the flag and drops the snapshot itself.
        if self._lock.acquire(blocking=False):
            self._drop_snapshot()
            self._lock.release()

    @asynccontextmanager
    async def _scanning(self, changed: Changed) -> AsyncIterator[None]:
        await asyncio.to_thread(self._scan)
        found = self._running[changed] = set()
        cancelled = False
        try:
            yield
        except asyncio.CancelledError:
            cancelled = True
            raise
        finally:
            try:
                if not cancelled:
                    await asyncio.to_thread(self._scan)
                    changed.paths = tuple(sorted(found))
            finally:
                del self._running[changed]
            self._tell_of_failure()

    def _scan(self) -> None:
        """Credit what has changed since the last look to every call that is running."""
        with self._lock:
            try:
                if self._snapshot:
                    paths = self._snapshot.refresh()
                    for found in list(self._running.values()):
                        found |= paths
                if not self._failure and (self._snapshot is None or self._snapshot.is_stale):
                    self._drop_snapshot()
                    self._snapshot = Snapshot(self._places.root, skip=self._places.matcha_home)
            except HookError as error:
                self._failure = str(error)
            if self._failure or self._closed:
                self._drop_snapshot()

    def _drop_snapshot(self) -> None:
        if self._snapshot:
            self._snapshot.close()
            self._snapshot = None

    def _tell_of_failure(self) -> None:
        if self._failure != self._told:
            self._told = self._failure
            text = f"Hooks will hear only of the file tools' changes, not the shell's: {self._failure}."
            self._bus.publish(Notice(text, "warning"))

    def _is_worth_scanning(self, call: ToolCall) -> bool:
        return (
            not self._told
            and any(
                _can_read_changes(hook, call)
                for name in _CARRY_CHANGES
                for hook in self._catalog.for_event(name)
            )
            and os.path.lexists(self._places.root / ".git")
        )


def _can_read_changes(hook: Hook, call: ToolCall) -> bool:
    if not hook.triggers or hook.triggers[0] not in _CARRY_CHANGES or not (hook.is_own and hook.runs):
        return False
    if hook.paths is None and not hook.gets_payload:
        return False
    if hook.triggers[0] in STOP_EVENTS:
        return True
    with suppress(MatcherError):
        return matches(hook.matcher, hook.match_style, (call.name, *tools.claude_names(call)))
    return False


def _file_state(path: Path) -> tuple[int, bytes] | None:
    """With its bytes, since two writes within one tick of the clock can leave the same size and times."""
    try:
        status = path.stat()
        is_small = stat.S_ISREG(status.st_mode) and status.st_size <= COMPARED_BYTES
        return signature(status), path.read_bytes() if is_small else b""
    except (OSError, ValueError):
        return None
