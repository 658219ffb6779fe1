"""The engine's parts, put together for one project."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import Event
from hooks_core.domain.facts import HooksChanged, Notice
from hooks_core.domain.hook import Hook, Origin, State
from hooks_core.domain.plugin import Plugin
from hooks_core.domain.questions import Approver, Nobody
from hooks_core.domain.verdict import Verdict
from hooks_core.engine.change_events import ChangeEvents
from hooks_core.engine.dispatch import Engine
from hooks_core.engine.rounds import InputCheck
from hooks_core.engine.selection import Selection
from hooks_core.handlers.context import AskModel, HookHost
from hooks_core.sources.allow.permissions import Permissions
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.extensions.folders import subfolders_above
from hooks_core.sources.live import notices
from hooks_core.sources.preferences import changing_preferences
from hooks_core.sources.states import GUARD_EVENTS
from hooks_core.sources.trust.review import Trust
from hooks_core.support.errors import HookError
from hooks_core.support.places import Places, path_from

if TYPE_CHECKING:
    from hooks_core.editing.editor import Editor
    from hooks_core.editing.versions import Versions
    from hooks_core.records.runlog import RunLog
    from hooks_core.worktree.tracker import ChangeTracker

# A watcher would cost more: it would have to listen to /etc, which every new program reads.
_LOOK_SECONDS = 0.25
# For the editor that is saving to finish.
_SETTLE_SECONDS = 0.05


class HookSystem:
    """What Matcha's own front ends use. Other programs use `Hooks`, whose interface is stable."""

    def __init__(
        self,
        places: Places,
        *,
        bus: Bus | None = None,
        approver: Approver | None = None,
        ask_model: AskModel | None = None,
        full_access: bool = False,
        only: Sequence[Origin] = (),
        log: bool = True,
    ) -> None:
        """With `only`, just those files are loaded, as if trusted."""
        self.places = places
        self.bus = bus or Bus()
        self.ask_model = ask_model
        self.host: HookHost | None = None
        self.catalog = Catalog(
            places, on_change=lambda: self.bus.publish(HooksChanged()), full_access=full_access, only=only
        )
        self.permissions = Permissions(self.catalog)
        self.trust = Trust(self.catalog, self.bus)
        self._engine = Engine(
            self.catalog,
            self.trust,
            self.bus,
            permissions=self.permissions,
            approver=approver or Nobody(),
            ask_model=ask_model,
            log=lambda run: self.runs.add(run) if log else None,
        )
        self._change_events = ChangeEvents(self.catalog, self.bus, self._engine.dispatch)
        self._watcher: asyncio.Task[None] | None = None

    @cached_property
    def runs(self) -> "RunLog":
        from hooks_core.records.runlog import RunLog

        return RunLog(self.places, self.bus)

    @cached_property
    def versions(self) -> "Versions":
        from hooks_core.editing.versions import Versions

        return Versions(self.places)

    @cached_property
    def editor(self) -> "Editor":
        from hooks_core.editing.editor import Editor

        return Editor(self.catalog, self.versions)

    @cached_property
    def changes(self) -> "ChangeTracker":
        from hooks_core.worktree.tracker import ChangeTracker

        return ChangeTracker(self.catalog, self.bus)

    async def dispatch(self, event: Event, *, input_error: InputCheck | None = None) -> Verdict:
        if self.catalog.lost_guards.suspects and event.name in GUARD_EVENTS:
            self.reload_if_stale()
        await self._change_events.before(event)
        verdict = await self._engine.dispatch(event, input_error=input_error)
        self._change_events.after(verdict)
        return verdict

    def explain(self, event: Event) -> list[Selection]:
        """Each hook of the event, and why it would not run. Runs nothing."""
        return self._engine.explain(event)

    @contextmanager
    def keeping_guards(self, suspect: str = "a tool call") -> Iterator[None]:
        """Around a call or a job. A guard that is removed or broken meanwhile asks at its next event."""
        self.reload_if_stale()
        self.catalog.lost_guards.suspects.append(suspect)
        try:
            yield
        finally:
            self.reload_if_stale()  # this must not depend on how soon the watcher hears
            self.catalog.lost_guards.suspects.remove(suspect)

    def take_reminders(self, agent_id: str = "") -> list[str]:
        """What async hooks have left for the model since the last call."""
        return self._engine.take_reminders(agent_id) + (
            [] if agent_id else self._change_events.take_reminders()
        )

    def env_file(self) -> Path | None:
        """What SessionStart hooks exported, for tool shells to source."""
        return self._engine.env_file

    def lend(self, host: HookHost) -> None:
        """Give `agent` and `mcp_tool` hooks what they need to run."""
        self.host = host
        self._engine.lend(host)

    async def wait_for_wake(self) -> bool:
        """True once an `asyncRewake` hook has left a reminder; False once none is running."""
        return await self._engine.wait_for_wake()

    async def wait_for_background(self) -> None:
        await self._engine.wait_for_background()

    def launch_notices(self) -> list[Notice]:
        return notices.launch_notices(self.catalog)

    def start_watching(self) -> None:
        if self._watcher is None:
            self._watcher = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._change_events.keep_announcing())
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                if self.catalog.is_stale():
                    await asyncio.sleep(_SETTLE_SECONDS)
                    self.reload_if_stale()

    def look_above(self, path: Path) -> None:
        """Load the commands and skills of the subfolders that hold `path`."""
        if self.catalog.definitions.add_subfolders(subfolders_above(path, self.places)):
            notices.reload_and_tell(self.catalog, self.bus, from_outside=False)

    def reload_if_stale(self) -> None:
        if self.catalog.is_stale():
            notices.reload_and_tell(self.catalog, self.bus)
        # The catalog does not watch scripts outside the project.
        notices.tell_of_lost_guards(self.catalog, self.catalog.resolution, self.bus)

    def set_full_access(self, on: bool) -> None:
        if on != self.catalog.full_access:
            self.catalog.full_access = on
            self.catalog.reload()

    def set_enabled(self, hook_id: str, on: bool) -> Hook:
        """Switch a hook. It may stay off for another reason, which the returned hook's state gives."""
        self.catalog.reload()
        hook = self.catalog.get(hook_id)
        if hook.state in (State.INVALID, State.UNSUPPORTED):
            raise HookError(f"That hook is {hook.state}, so it cannot be switched. {hook.state_reason}")
        if hook.origin.managed:
            raise HookError(
                f"That hook is managed, so only an administrator can switch it, in {hook.source}."
            )
        with changing_preferences(self.places) as preferences:
            preferences.switches[hook.id] = on
            if on and hook.enabled:
                del preferences.switches[hook.id]
        self.catalog.reload()
        return self.catalog.get(hook_id)

    def switch_plugin(self, plugin: Plugin) -> Plugin:
        """Switch it off for Matcha alone, or undo that. Returns it as it then is."""
        if plugin.managed:
            raise HookError(
                f"That plugin is managed. Only an administrator can switch it, in {plugin.source}."
            )
        with changing_preferences(self.places) as preferences:
            if preferences.switches.pop(plugin.key, True):
                if plugin.state is State.DISABLED:
                    raise HookError(f"It cannot be switched on from here. {plugin.state_reason}")
                preferences.switches[plugin.key] = False
        self.catalog.reload()
        return next((one for one in self.catalog.plugins if one.key == plugin.key), plugin)

    def add_path(self, text: str) -> Path:
        """Load a file, a folder of files or a plugin folder from now on."""
        path = self._typed_path(text)
        if not (os.path.exists(path) or path == self.places.user_hooks):
            raise HookError(f"There is no file or folder at {path}.")
        with changing_preferences(self.places) as preferences:
            if path == self.places.user_hooks:
                preferences.load_user_folder = True
            elif str(path) not in preferences.added_paths:
                preferences.added_paths.append(str(path))
        self.catalog.reload()
        return path

    def remove_path(self, text: str) -> Path:
        """Stop loading a path. Nothing is deleted."""
        path = self._typed_path(text)
        with changing_preferences(self.places) as preferences:
            added = preferences.added_paths
            kept = [other for other in added if os.path.realpath(other) != os.path.realpath(path)]
            if path == self.places.user_hooks:
                preferences.load_user_folder = False
            elif kept == added:
                known = ", ".join(map(self.places.short, added)) or "none"
                raise HookError(f"{self.places.short(path)} is not an added path. Added paths: {known}.")
            preferences.added_paths = kept
        self.catalog.reload()
        return path

    async def aclose(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        try:
            await self._engine.aclose()
            if self._watcher:
                await asyncio.wait([self._watcher])
        finally:
            if "runs" in self.__dict__:
                self.runs.close()
            if "changes" in self.__dict__:
                self.changes.close()

    def _typed_path(self, text: str) -> Path:
        """A path as typed, pasted or dragged in: bare, in quotes, or with escaped spaces."""
        if not (text := text.strip()):
            raise HookError("Give the path of a hook file, a folder of them, or a plugin folder.")
        spellings = [text]
        with suppress(ValueError):
            import shlex

            spellings += words if len(words := shlex.split(text)) == 1 else []
        paths = [path_from(self.places.launch, found) for found in spellings]
        path = next((found for found in paths if os.path.lexists(found)), paths[-1])
        is_user_folder = os.path.realpath(path) == os.path.realpath(self.places.user_hooks)
        return self.places.user_hooks if is_user_folder else path
