"""The fields that declare a server, checked and with their variables filled in."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
)

from hooks_core.schema import Text, Timeout, describe
from hooks_core.text import Json
from matcha_tui.agent.servers import ServerError

_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}")


def variable(name: str, environment: Mapping[str, str]) -> str:
    if name not in environment:
        raise ServerError(f"The variable {name} is not set. Export it, then start Matcha again.")
    return environment[name]


def _expand(text: str, info: ValidationInfo) -> str:
    environment = info.context or {}

    def value(found: re.Match[str]) -> str:
        name, default = found.groups()
        return variable(name, environment) if default is None else environment.get(name) or default

    return _VARIABLE.sub(value, text)


def _spell_switch(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


Expanded = Annotated[Text, BeforeValidator(_spell_switch), AfterValidator(_expand)]
PathLike = Annotated[Expanded, AfterValidator(os.path.expanduser)]


class ServerSettings(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True, extra="allow")

    command: PathLike = ""
    args: list[PathLike] = Field(default_factory=list)
    env: dict[Text, Expanded] = Field(default_factory=dict)
    description: Text = ""
    startup_timeout: Timeout = Field(
        30, validation_alias=AliasChoices("startup_timeout", "startup_timeout_sec")
    )

    @classmethod
    def read(cls, fields: Json, environment: Mapping[str, str]) -> Self:
        given = {key: value for key, value in fields.items() if value is not None}
        try:
            return cls.model_validate(given, context=environment)
        except ValidationError as error:
            raise ServerError(describe(error)) from None

    @property
    def ignored_keys(self) -> list[str]:
        return [key for key in self.model_extra or () if key not in ("enabled", "disabled")]

    @property
    def secrets(self) -> list[str]:
        """Values that must not be shown, should the server repeat them."""
        return list(self.env.values())
