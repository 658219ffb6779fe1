"""API keys that the user typed into the app: in a private file, and never in the environment."""

import json
import os
from functools import lru_cache
from pathlib import Path

KEYS_FILE = "keys.json"


def keys_path() -> str:
    # Masking asks at every line of output, which is too often for `Places.find`.
    return os.path.expanduser(f"{os.environ.get('MATCHA_HOME') or '~/.matcha'}/{KEYS_FILE}")


def stored_keys() -> dict[str, str]:
    """Each key, by the name of the variable that it stands in for. A file that cannot be read has none."""
    try:
        status = os.stat(path := keys_path())  # noqa: PTH116
        return _read(path, status.st_ino, status.st_mtime_ns)
    except (OSError, ValueError):
        return {}


@lru_cache(maxsize=1)
def _read(path: str, *_stamp: int) -> dict[str, str]:
    document = json.loads(Path(path).read_bytes())
    keys = document.items() if isinstance(document, dict) else ()
    return {name: key.strip() for name, key in keys if isinstance(key, str)}
