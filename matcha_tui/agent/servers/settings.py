"""The fields that declare a server, checked and with their variables filled in."""

import os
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

from hooks_core.domain.schema import Text, Timeout, describe
from hooks_core.sources.declarations import fill_variables
from hooks_core.support.text import Json
from matcha_tui.agent.servers import ServerError


def expand(text: str, info: ValidationInfo) -> str:
    try:
        return fill_variables(text, info.context or {})
    except KeyError as unset:
        name = unset.args[0]
        raise ServerError(f"The variable {name} is not set. Export it, then start Matcha again.") from None


def _spell_switch(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


Expanded = Annotated[Text, BeforeValidator(_spell_switch), AfterValidator(expand)]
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
    def ignored_keys_note(self) -> str:
        ignored = [key for key in self.model_extra or () if key not in ("enabled", "disabled")]
        return f"Ignored keys: {', '.join(ignored)}." if ignored else ""

    @property
    def secrets(self) -> list[str]:
        """Values that must not be shown, should the server repeat them."""
        return list(self.env.values())
