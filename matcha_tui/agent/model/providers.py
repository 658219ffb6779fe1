"""The providers that Matcha talks to itself, and what a user must know of each to connect to it."""

import os
from dataclasses import replace

from hooks_core.support.keys import stored_keys
from hooks_core.support.lazy_dataclass import lazy_dataclass


@lazy_dataclass(frozen=True)
class Provider:
    format: str = ""
    """The module of `formats` that it speaks. Empty for a provider that pydantic-ai serves."""
    key_variables: tuple[str, ...] = ()
    url_variable: str = ""
    default_url: str = ""
    needs_key: bool = True
    """Unless its address is set: a server of one's own may want none."""

    @property
    def key_name(self) -> str:
        """The variable that the key comes from, or should."""
        in_use = [name for name in self.key_variables if os.environ.get(name, "").strip()]
        return next(iter(in_use or self.key_variables), "the provider's API key")

    @property
    def key_is_stored(self) -> bool:
        return bool(self.key) and not os.environ.get(self.key_name, "").strip()

    @property
    def key(self) -> str:
        return os.environ.get(self.key_name, "").strip() or stored_keys().get(self.key_name, "")

    @property
    def url(self) -> str:
        return os.environ.get(self.url_variable, "").strip()

    @property
    def ready(self) -> bool:
        return bool(self.key or self.url)

    @property
    def lacks_key(self) -> bool:
        return self.needs_key and not self.ready


ANTHROPIC_TOKEN = "ANTHROPIC_AUTH_TOKEN"
_OPENAI = Provider("responses", ("OPENAI_API_KEY",), "OPENAI_BASE_URL", "https://api.openai.com/v1")
PROVIDERS = {
    "anthropic": Provider(
        "anthropic", ("ANTHROPIC_API_KEY", ANTHROPIC_TOKEN), "ANTHROPIC_BASE_URL", "https://api.anthropic.com"
    ),
    "openai": _OPENAI,
    "openai-responses": _OPENAI,
    "openai-chat": replace(_OPENAI, format="chat"),
    "google": Provider(
        "gemini",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
    ),
    "ollama": Provider("chat", ("OLLAMA_API_KEY",), "OLLAMA_BASE_URL", "http://localhost:11434/v1", False),
    "openrouter": Provider(
        "chat", ("OPENROUTER_API_KEY",), "OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"
    ),
    "deepseek": Provider("chat", ("DEEPSEEK_API_KEY",), "DEEPSEEK_BASE_URL", "https://api.deepseek.com"),
}


_USUAL = "cerebras crusoe fireworks meta moonshotai nebius otari ovhcloud sambanova stav together vllm zai"
_LIBRARY_KEYS = {
    **{prefix: (f"{prefix.upper()}_API_KEY",) for prefix in _USUAL.split()},
    "alibaba": ("ALIBABA_API_KEY", "DASHSCOPE_API_KEY"),
    "azure": ("AZURE_OPENAI_API_KEY",),
    "azure-responses": ("AZURE_OPENAI_API_KEY",),
    "cloudflare": ("CLOUDFLARE_API_TOKEN",),
    "gateway": ("PYDANTIC_AI_GATEWAY_API_KEY", "PAIG_API_KEY"),
    "github-copilot": ("GITHUB_COPILOT_API_KEY", "GITHUB_COPILOT_API_TOKEN", "COPILOT_GITHUB_TOKEN"),
    "heroku": ("HEROKU_INFERENCE_KEY",),
    "vercel": ("VERCEL_AI_GATEWAY_API_KEY", "VERCEL_OIDC_TOKEN"),
}
"""The variables of the providers that pydantic-ai serves. Asking it would take a second."""


def provider_of(model_name: str) -> Provider:
    prefix = model_name.partition(":")[0]
    if prefix in PROVIDERS:
        return PROVIDERS[prefix]
    variables = _LIBRARY_KEYS.get(prefix.partition("/")[0], ())
    has_other_ways = prefix.startswith(("vllm", "azure"))
    return Provider(key_variables=variables, needs_key=bool(variables) and not has_other_ways)
