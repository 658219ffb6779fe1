"""Keeping API keys out of whatever is stored or shown."""

import os

from hooks_core.masking import MASK

# Shorter values are placeholders for servers that want no key, such as "none" or "ollama".
_SHORTEST_KEY = 12
_KEY_SUFFIXES = (b"_API_KEY", b"_AUTH_TOKEN")


def redact(text: str) -> str:
    """`text` with the API keys in this process's environment hidden."""
    if len(text) >= _SHORTEST_KEY:
        for name in os.environb:
            if name.endswith(_KEY_SUFFIXES) and len(key := os.environb[name].strip()) >= _SHORTEST_KEY:
                text = text.replace(os.fsdecode(key), MASK)
    return text
