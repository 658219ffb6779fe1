"""The model that a skill or an agent file asks for, often by another tool's short name."""

from matcha_tui.agent.model.connect import suggested_models

_ALIASES = ("haiku", "sonnet", "opus")
_FAMILIES = {"anthropic": ("claude-",), "openai": ("gpt-", "o3", "o4"), "google": ("gemini-",)}


def full_model_name(wanted: str, current: str) -> str:
    """A name with no provider counts only if the chat's provider has it. Empty means the chat's model."""
    if ":" in wanted:
        return wanted
    provider, wanted = current.partition(":")[0], wanted.lower().partition("[")[0]
    if provider == "anthropic" and wanted in _ALIASES:
        names = (current, *(suggestion.name for suggestion in suggested_models()))
        return next((name for name in names if name.startswith(f"anthropic:claude-{wanted}")), "")
    return f"{provider}:{wanted}" if wanted.startswith(_FAMILIES.get(provider, ())) else ""
