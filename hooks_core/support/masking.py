"""Hiding secrets: API keys, and those that a hook's fields may hold."""

import os
import re
from typing import Any

from hooks_core.support.keys import stored_keys
from hooks_core.support.lazy_pattern import lazy_pattern

MASK = "***"
_URL = lazy_pattern(r"\b([A-Za-z][A-Za-z0-9+.-]{0,30})://([^\s\"'<>]*)")
# Webhook services keep the secret in the path, as a long run of letters and digits.
_TOKEN = lazy_pattern(r"(?=[\w:-]*\d)[\w:-]{16,}|[A-Za-z]{24,}")
# Shorter values are placeholders for servers that want no key, such as "none" or "ollama".
_SHORTEST_KEY = 12
_KEY_SUFFIXES = (b"_API_KEY", b"_AUTH_TOKEN")


def api_keys() -> list[str]:
    """The API keys in this process's environment, and those that the user has stored."""
    values = (os.environb[name].strip() for name in os.environb if name.endswith(_KEY_SUFFIXES))
    return [key for key in (*map(os.fsdecode, values), *stored_keys().values()) if len(key) >= _SHORTEST_KEY]


def redact(text: str) -> str:
    """`text` with this process's API keys hidden."""
    if len(text) >= _SHORTEST_KEY:
        for key in api_keys():
            text = text.replace(key, MASK)
    return text


def mask_url(text: str) -> str:
    """`text` with the credentials of each URL in it hidden."""
    return _URL.sub(_masked, text)


def _masked(found: re.Match[str]) -> str:
    scheme, rest = found.groups()
    if scheme.lower() not in ("http", "https", "file"):
        # In a notification address even the host is often a token.
        return f"{scheme}://{MASK if rest else ''}"
    address, mark, query = rest.partition("?")
    _, at, address = address.rpartition("@") if re.match(r"[^/]*[:@]", address) else ("", "", address)
    host, slash, path = address.partition("/")
    path, query = _TOKEN.sub(MASK, path), re.sub(r"=[^&]*", f"={MASK}", query)
    return f"{scheme}://{MASK + at if at else ''}{host}{slash}{path}{mark}{query}"


def mask_fields(value: Any) -> Any:
    """A copy of a handler with `env`, `headers` and credentials in URLs hidden."""
    if isinstance(value, dict):
        return {
            key: dict.fromkeys(item, MASK)
            if key in ("env", "headers") and isinstance(item, dict)
            else mask_fields(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [mask_fields(item) for item in value]
    return mask_url(value) if isinstance(value, str) else value
