"""API keys that the user typed into the app: in a private file, and never in the environment."""

import json
import os
import time
from functools import lru_cache
from pathlib import Path

KEYS_FILE = "keys.json"


def stored_keys() -> dict[str, str]:
    """Each key, by the name of the variable that it stands in for. A file that cannot be read has none."""
    # Masking asks at every line of output, so the file is read once a second at most.
    return read_keys(os.environ.get("MATCHA_HOME"), os.environ.get("HOME"), int(time.monotonic()))


@lru_cache(maxsize=1)
def read_keys(matcha_home: str | None, *_stamp: object) -> dict[str, str]:
    try:
        document = json.loads(Path(matcha_home or "~/.matcha", KEYS_FILE).expanduser().read_bytes())
    except (OSError, ValueError, RuntimeError):
        return {}
    keys = document.items() if isinstance(document, dict) else ()
    return {name: key.strip() for name, key in keys if isinstance(key, str)}
