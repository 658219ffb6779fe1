"""Where the rest of Matcha gets a model. Nothing here imports a client."""

from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.agent.model.interface import Model
from matcha_tui.agent.model.providers import provider_of
from matcha_tui.agent.model.remote import RemoteModel

NO_MODEL_HELP = """\
No model is set. Choose one with /model, --model or MATCHA_MODEL:
  anthropic:claude-sonnet-5-5   with ANTHROPIC_API_KEY
  openai:gpt-6.2-sol            with OPENAI_API_KEY
  google:gemini-3.8-flash       with GEMINI_API_KEY
  ollama:qwen3-coder            with Ollama running
  openai-chat:NAME              with OPENAI_BASE_URL, for any other server
/hooks and !commands work without one, and `matcha --demo` shows you around."""

_SUGGESTED = (
    "anthropic:claude-sonnet-5-5",
    "anthropic:claude-opus-5-5",
    "anthropic:claude-haiku-5-5",
    "openai:gpt-6.2-sol",
    "openai:gpt-6.3-astra",
    "google:gemini-3.8-flash",
    "google:gemini-3.5-flash-lite",
    "ollama:qwen3-coder",
)


@lazy_dataclass(frozen=True)
class Suggestion:
    name: str
    note: str
    ready: bool
    """Its key or address is set."""


def connect(name: str) -> Model:
    """The model called `provider:model`. Whatever is wrong with the name comes out at its first use."""
    return RemoteModel(name.strip())


def suggested_models() -> list[Suggestion]:
    """Models to offer in a picker, those that are ready first."""
    return sorted(map(_suggestion, _SUGGESTED), key=lambda suggestion: not suggestion.ready)


def _suggestion(name: str) -> Suggestion:
    provider = provider_of(name)
    if provider.key_is_stored and not provider.url:
        return Suggestion(name, "uses your saved key", True)
    if provider.ready:
        return Suggestion(name, f"uses {provider.url_variable if provider.url else provider.key_name}", True)
    return Suggestion(name, f"needs {provider.key_name if provider.needs_key else 'Ollama running'}", False)
