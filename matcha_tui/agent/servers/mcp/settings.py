"""An MCP server's fields, with the spellings that other tools' files have for them."""

from typing import Annotated, Literal, Self

from pydantic import AliasChoices, BeforeValidator, Field, ValidationInfo, model_validator

from hooks_core.domain.schema import Names, Text, Timeout
from matcha_tui.agent.servers import ServerError
from matcha_tui.agent.servers.settings import Expanded, ServerSettings, expand


def _spell_transport(value: object) -> object:
    return "http" if str(value).lower().startswith("streamable") else value


Transport = Annotated[Literal["stdio", "http", "sse"], BeforeValidator(_spell_transport)]


class McpSettings(ServerSettings):
    type: Transport | None = Field(None, validation_alias=AliasChoices("type", "transport"))
    url: Expanded = Field("", validation_alias=AliasChoices("url", "httpUrl", "serverUrl"))
    headers: dict[Text, Expanded] = Field({}, validation_alias=AliasChoices("headers", "http_headers"))
    bearer_token_env_var: Text = ""
    tool_timeout: Timeout = Field(300, validation_alias=AliasChoices("tool_timeout", "tool_timeout_sec"))
    enabled_tools: Names | None = Field(None, validation_alias=AliasChoices("enabled_tools", "includeTools"))
    disabled_tools: Names = Field([], validation_alias=AliasChoices("disabled_tools", "excludeTools"))

    @model_validator(mode="after")
    def _complete(self, info: ValidationInfo) -> Self:
        if bool(self.command) == bool(self.url):
            raise ServerError('Give it either a "command" or a "url".')
        if self.type and (self.type == "stdio") != bool(self.command):
            raise ServerError(f'The type {self.type} needs a "{"url" if self.command else "command"}".')
        if self.url and not self.url.lower().startswith(("http://", "https://")):
            raise ServerError('"url" must start with http:// or https://.')
        if self.bearer_token_env_var:
            self.headers["Authorization"] = expand(f"Bearer ${{{self.bearer_token_env_var}}}", info)
        for name, value in self.headers.items():
            if not (name + value).isascii() or not (name + value).isprintable():
                raise ServerError(f"The header {name!r} must be one line of ASCII text.")
        return self

    @property
    def secrets(self) -> list[str]:
        return [*super().secrets, *(word for value in self.headers.values() for word in value.split())]

    def offers(self, tool: str) -> bool:
        return tool not in self.disabled_tools and (self.enabled_tools is None or tool in self.enabled_tools)
