"""What the environment says about a model, checked before any slow import."""

import os
from contextlib import suppress
from urllib.parse import urlsplit

from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.agent.model.interface import ModelError
from matcha_tui.agent.model.providers import Provider, provider_of

WINDOW_VARIABLE = "MATCHA_CONTEXT_WINDOW"
SILENCE_VARIABLE = "MATCHA_MODEL_TIMEOUT"
SMALLEST_WINDOW = 1_000
DEFAULT_SILENCE_SECONDS = 300


@lazy_dataclass(frozen=True)
class Setup:
    name: str
    url: str
    """Empty if it is for pydantic-ai to say."""
    silence_seconds: int
    """How long the server may send nothing."""

    @property
    def prefix(self) -> str:
        return self.name.partition(":")[0]

    @property
    def model(self) -> str:
        return self.name.partition(":")[2]

    @property
    def provider(self) -> Provider:
        return provider_of(self.name)

    @property
    def key(self) -> str:
        """Read at each request, since the user can enter another."""
        return self.provider.key

    @property
    def address(self) -> str:
        """The URL with no credentials or query, fit to store."""
        url = urlsplit(self.url)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}{url.path.rstrip('/')}"


def read_setup(name: str) -> Setup:
    prefix, _, model = name.partition(":")
    if not prefix or not model:
        raise ModelError(
            f'"{name}" is not a model name. Write provider:model, such as anthropic:claude-sonnet-5-5, '
            "or pick one with /model.",
            "model_not_found",
        )
    provider = provider_of(name)
    if provider.lacks_key:
        raise ModelError(
            f"{name} needs an API key. Set {provider.key_name} and start Matcha again, "
            "enter it with /key in the app, or pick another model with /model.",
            "authentication_failed",
        )
    if not (provider.key.isascii() and provider.key.isprintable()):
        message = f"{provider.key_name} holds a character that no key has. Copy it again."
        raise ModelError(message, "authentication_failed")
    if provider.url and not provider.url.lower().startswith(("http://", "https://")):
        raise ModelError(f"{provider.url_variable} must start with http:// or https://.", "invalid_request")
    _number(WINDOW_VARIABLE, "tokens", SMALLEST_WINDOW)
    silence = _number(SILENCE_VARIABLE, "seconds", 1) or DEFAULT_SILENCE_SECONDS
    return Setup(name, provider.url or provider.default_url, silence)


def stated_window() -> int | None:
    with suppress(ModelError):  # the first request says it
        return _number(WINDOW_VARIABLE, "tokens", SMALLEST_WINDOW)
    return None


def _number(variable: str, unit: str, least: int) -> int | None:
    if not (text := os.environ.get(variable, "").strip()):
        return None
    if not text.isdecimal() or len(text) > 9 or int(text) < least:
        raise ModelError(f"{variable} must be a whole number of {unit}, {least} or more.", "invalid_request")
    return int(text)
