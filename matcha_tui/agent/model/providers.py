"""What a user must know of each provider to connect to it."""

import os
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Provider:
    key_variables: tuple[str, ...] = ()
    url_variable: str = ""
    needs_key: bool = False
    """Unless its address is set: a server of one's own may want none."""
    default_url: str = ""

    @property
    def key_name(self) -> str:
        """The variable that the key comes from, or should."""
        in_use = [name for name in self.key_variables if os.environ.get(name)]
        return next(iter(in_use or self.key_variables), "the provider's API key")

    @property
    def key(self) -> str:
        return os.environ.get(self.key_name, "").strip()

    @property
    def url(self) -> str:
        return os.environ.get(self.url_variable, "").strip()

    @property
    def ready(self) -> bool:
        return bool(self.key or self.url)


_OPENAI = Provider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", needs_key=True)
PROVIDERS = {
    "anthropic": Provider(("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", needs_key=True),
    "openai": _OPENAI,
    "openai-responses": _OPENAI,
    "openai-chat": _OPENAI,
    "google": Provider(("GEMINI_API_KEY", "GOOGLE_API_KEY"), "GOOGLE_GEMINI_BASE_URL", needs_key=True),
    "ollama": Provider(("OLLAMA_API_KEY",), "OLLAMA_BASE_URL", default_url="http://localhost:11434/v1"),
}


def provider_of(model_name: str) -> Provider:
    """A provider that only pydantic-ai knows reads its own variables."""
    return PROVIDERS.get(model_name.partition(":")[0], Provider())
