"""Storing and forgetting the API keys that the user types into the app."""

import json
import re

from hooks_core.support.atomic import locked, replace_file
from hooks_core.support.errors import MatchaError
from hooks_core.support.keys import KEYS_FILE, read_keys
from hooks_core.support.places import Places

# A key is often copied with the rest of its line in a shell's profile.
_PASTED = re.compile(
    r"""(?:(?:export +)?[A-Z_]+ *= *(?=["'\w])|Bearer +)?(["']?)(?P<key>[!#-&(-~]{1,4096})\1"""
)


def save_key(places: Places, variable: str, typed: str) -> None:
    """Raises MatchaError."""
    if not (found := _PASTED.fullmatch(typed.strip())):
        raise MatchaError(
            "That is not a key: it is one word of plain letters, digits and signs. Copy it again."
        )
    _change(places, variable, found["key"])


def forget_key(places: Places, variable: str) -> None:
    """Raises MatchaError."""
    _change(places, variable, None)


def _change(places: Places, variable: str, key: str | None) -> None:
    path = places.matcha_home / KEYS_FILE
    with locked(path, places):
        try:
            keys = dict(json.loads(path.read_bytes().strip() or "{}")) if path.exists() else {}
        except (OSError, ValueError, TypeError):
            # The error's own words could quote a key.
            raise MatchaError(
                f"{places.short(path)} cannot be read. Mend or delete it, then try again."
            ) from None
        keys = {name: value for name, value in (keys | {variable: key}).items() if value}
        replace_file(path, json.dumps(keys, indent=2).encode())
    read_keys.cache_clear()
