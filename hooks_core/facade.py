"""The public face of the engine: manage hooks, and run them from any agent loop."""

import asyncio
import builtins
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hooks_core.domain.bus import Subscription
from hooks_core.domain.events import Event
from hooks_core.domain.facts import Fact
from hooks_core.domain.hook import Hook, Problem, Scope
from hooks_core.domain.questions import Approver
from hooks_core.domain.verdict import Verdict
from hooks_core.editing.drafts import TYPED_KEYS
from hooks_core.support.errors import HookConflictError, HookError, InvalidHookError
from hooks_core.support.places import Places
from hooks_core.system import HookSystem

if TYPE_CHECKING:
    from hooks_core.editing.plan import Edit
    from hooks_core.handlers.context import AskModel


class Hooks:
    """The user's hooks and those of the project at `workspace`, as their files are at each call.

    `approver` answers questions about changed and broken guards; without one they are refused.
    `ask_model` serves `prompt` hooks.
    """

    def __init__(
        self,
        workspace: Path | str | None = None,
        *,
        approver: Approver | None = None,
        ask_model: "AskModel | None" = None,
    ) -> None:
        places = Places.find(workspace)
        if not places.launch.is_dir():
            raise HookError(f"The workspace {places.launch} is not a folder.")
        self._system = HookSystem(places, approver=approver, ask_model=ask_model)

    def list(self) -> builtins.list[Hook]:
        """Every entry of every hook file, in the order in which their answers combine."""
        self._system.catalog.reload()
        return builtins.list(self._system.catalog.hooks)

    def problems(self) -> builtins.list[Problem]:
        self._system.catalog.reload()
        return builtins.list(self._system.catalog.problems)

    def get(self, id: str) -> Hook:
        self._system.catalog.reload()
        return self._system.catalog.get(id)

    def create(
        self, *, event: str, action: Mapping[str, Any], name: str = "", scope: Scope = "user", **fields: Any
    ) -> Hook:
        """`action` holds `type` and its fields; `fields` are `matcher`, `timeout` and the other options."""
        given = {"name": name, **_checked(action), **fields, "event": event}
        return self._write(self._system.editor.plan_create(scope, given))

    def update(self, id: str, *, action: Mapping[str, Any] | None = None, **fields: Any) -> Hook:
        """The new entry, which has a new id. `action` replaces the old one; None removes a field."""
        if action is not None:
            fields = dict.fromkeys(TYPED_KEYS) | _checked(action) | fields
        return self._write(self._system.editor.plan_change(id, fields))

    def delete(self, id: str) -> None:
        edit = self._system.editor.plan_delete(id)
        if edit.old and edit.old.agents:
            raise HookConflictError(
                f"That hook is still attached to {', '.join(edit.old.agents)}. Detach it, then delete it."
            )
        self._system.editor.apply(edit)

    def attach(self, id: str, agent: str) -> Hook:
        """Run the hook for `agent`, and from now on only for the agents attached. `main` is the chat."""
        if not (isinstance(agent, str) and agent.strip()):
            raise InvalidHookError("The agent must have a name, such as main.")
        agents = self.get(id).agents or []
        return self.update(id, agents=agents if agent in agents else [*agents, agent])

    def detach(self, id: str, agent: str) -> Hook:
        """Stop running the hook for `agent`. With the last one detached, it runs for none."""
        agents = self.get(id).agents
        if agents is None:
            raise HookConflictError("That hook runs for every agent. Attach those that should keep it.")
        return self.update(id, agents=[other for other in agents if other != agent])

    async def dispatch(self, event: Event) -> Verdict:
        """Run the event's hooks. Acting on the verdict is the caller's part."""
        if self._system.catalog.is_stale():
            self._system.catalog.reload()
        return await self._system.dispatch(event)

    def take_reminders(self, agent_id: str = "") -> builtins.list[str]:
        """What async hooks have left for the model since the last call."""
        return self._system.take_reminders(agent_id)

    def subscribe(self, *kinds: type[Fact]) -> Subscription:
        """Facts of these kinds, or of all, from now until `aclose`."""
        return self._system.bus.subscribe(*kinds)

    async def aclose(self) -> None:
        """Give async hooks a moment to finish, write the run log and end the subscriptions."""
        await self._system.aclose()
        self._system.bus.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def _write(self, edit: "Edit") -> Hook:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
            concerns = thread.submit(asyncio.run, self._concerns(edit)).result()
        hook = self._system.editor.apply(edit).hook
        for concern in concerns:
            warnings.warn(concern, stacklevel=3)
        assert hook, "only a deletion or a restore leaves no hook"
        return hook

    async def _concerns(self, edit: "Edit") -> builtins.list[str]:
        """What `check` finds, and the examples that miss. No hook's code runs."""
        from hooks_core.workbench.proposal import Proposal

        async with Proposal(self._system, edit) as proposal:
            return proposal.faults + proposal.warnings


def _checked(action: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(action, Mapping):
        raise InvalidHookError('The action must be a mapping, such as {"type": "ask", "reason": "Sure?"}.')
    return dict(action)
