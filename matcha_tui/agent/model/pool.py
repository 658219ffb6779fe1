"""The models that a session has connected to: the chat's own, named agents' and prompt hooks'."""

from hooks_core.domain.definition import EFFORTS
from matcha_tui.agent.model.connect import NO_MODEL_HELP, connect
from matcha_tui.agent.model.interface import Model, ModelError


class ModelPool:
    def __init__(self) -> None:
        self.current: Model | None = None
        """The chat's own."""
        self.effort: str | None = None
        self._by_name: dict[str, Model] = {}

    def choose(self, model: str | Model) -> None:
        self.current = (
            self.get(model) if isinstance(model, str) else self._by_name.setdefault(model.name, model)
        )
        self.current.effort = self.effort

    def set_effort(self, effort: str | None) -> None:
        self.effort = effort if effort in EFFORTS else None
        for model in self._by_name.values():
            model.effort = self.effort

    def get(self, name: str) -> Model:
        if name not in self._by_name:
            self._by_name[name] = connect(name)
            self._by_name[name].effort = self.effort
        return self._by_name[name]

    async def aclose(self) -> None:
        for model in self._by_name.values():
            await model.aclose()


def required(model: Model | None) -> Model:
    if model is None:
        raise ModelError(NO_MODEL_HELP, "model_not_found")
    return model
