"""The chat's model and effort: which it starts with, and switching them."""

import os
from collections.abc import Callable
from contextlib import suppress

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import EventName
from hooks_core.sources.catalog import Catalog
from hooks_core.support.errors import MatchaError
from matcha_tui.agent.extensions.agents import subagent_profiles
from matcha_tui.agent.extensions.models import full_model_name
from matcha_tui.agent.facts import StatusChanged
from matcha_tui.agent.loop.actor import Actor, blocked_by
from matcha_tui.agent.model.interface import ModelError
from matcha_tui.agent.model.pool import ModelPool, required
from matcha_tui.agent.session.config import Config
from matcha_tui.agent.session.options import Options


class ModelChoice:
    def __init__(self, config: Config, bus: Bus, main_actor: Callable[[], Actor]) -> None:
        self.pool = ModelPool()
        self._config, self._bus, self._main_actor = config, bus, main_actor

    @property
    def name(self) -> str | None:
        return self.pool.current.name if self.pool.current else None

    @property
    def effort(self) -> str:
        return self.pool.effort or "default"

    @property
    def context_window(self) -> int:
        return self.pool.current.context_window if self.pool.current else 0

    def choose_first(self, options: Options, catalog: Catalog) -> None:
        self.pool.set_effort(options.effort or self._config.effort)
        profile = subagent_profiles(catalog).get(options.agent or "")
        usual = os.environ.get("MATCHA_MODEL", "").strip() or self._config.model or ""
        own = profile and (full_model_name(profile.model, usual) if profile.file else profile.model)
        if model := options.model or own or usual:
            self.pool.choose(model)

    async def prepare(self) -> None:
        with suppress(ModelError):  # the first request says it
            await required(self.pool.current).prepare()
            self._bus.publish(StatusChanged())

    def set_effort(self, effort: str) -> None:
        """Use it from the next request on, and save it for next time. Raises MatchaError."""
        self.pool.set_effort(effort)
        self._config.save("effort", effort)

    async def switch(self, name: str) -> None:
        """It is saved for next time. Raises ModelError, keeping the old one, if it cannot be used."""
        await self.pool.get(name).prepare()
        actor = self._main_actor()
        details = {"from_model": self.name, "requested_model": name, "source": "command"}
        verdict = await actor.admit(EventName.PRE_MODEL_SWITCH, subject=name, prompt="", details=details)
        if verdict.blocked:
            raise MatchaError(f"The model stays as it is: {blocked_by(EventName.PRE_MODEL_SWITCH, verdict)}")
        self.pool.choose(name)
        self._bus.publish(StatusChanged())
        self._config.save("model", name)
        await actor.fire(EventName.POST_MODEL_SWITCH, subject=name, prompt="", details=details)
