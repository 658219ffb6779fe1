"""Keeping a hook's secrets from the model, and keeping its masks out of hook files."""

import re
from typing import Any

from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.masking import MASK, mask_fields, mask_url
from hooks_core.support.text import Json
from matcha_tui.agent.tools.base import ToolError

_SECRET_FIELDS = ("env", "headers")
_WORD_WITH_URL = lazy_pattern(r"(?<![^\s\"'<>])[^\s\"'<>]*?://[^\s\"'<>]*")
_QUOTED_SECRET = lazy_pattern(r'("(?:env|headers)[^"]*" is ).*?(, but )')


def masked(fields: Json) -> Json:
    """Also hides an `env` or `headers` that is not the object it should be."""
    misshapen = [key for key in _SECRET_FIELDS if not isinstance(fields.get(key, {}), dict)]
    return dict(mask_fields(fields)) | dict.fromkeys(misshapen, MASK)


def masked_message(message: str) -> str:
    """A fault's description, which may quote the value at fault."""
    return _QUOTED_SECRET.sub(rf"\1{MASK}\2", mask_url(message))


def unmasked(given: Json, stored: Json) -> Json:
    """`given` with each mask that the model sent back replaced by the secret that it stood for."""
    shown = masked(stored)
    return {
        key: stored[key] if key in stored and value == shown[key] else _restored(key, value, stored.get(key))
        for key, value in given.items()
    }


def _restored(key: str, value: Any, stored: Any) -> Any:
    if key in _SECRET_FIELDS and isinstance(value, dict):
        secrets = stored if isinstance(stored, dict) else {}
        if any(item == MASK and name not in secrets for name, item in value.items()):
            raise _unknown_secret_error(key)
        return {name: secrets[name] if item == MASK else item for name, item in value.items()}
    if isinstance(value, list):
        return [_restored(key, item, stored) for item in value]
    if not isinstance(value, str) or MASK not in value:
        return value
    old_text = " ".join(map(str, stored)) if isinstance(stored, list) else str(stored)

    def original(found: re.Match[str]) -> str:
        if MASK not in found[0]:
            return found[0]
        candidates = {word for word in _WORD_WITH_URL.findall(old_text) if mask_url(word) == found[0]}
        if len(candidates) != 1:
            raise _unknown_secret_error(key)
        return str(candidates.pop())

    return _WORD_WITH_URL.sub(original, value)


def _unknown_secret_error(key: str) -> ToolError:
    return ToolError(
        f"The {key} holds {MASK}, which only hides a secret from you, and Matcha cannot tell which. "
        "Leave that value as it was listed, or ask the user to edit it in /hooks."
    )
