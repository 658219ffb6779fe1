"""The files and folders that a message names with `@path`, or `@"path with spaces"`."""

import os
import re
from pathlib import Path

_MENTION = re.compile(r'(?<![^\s(\[])@(?:"([^"\n]+)"|((?:\\ |\S)+))')
_SENTENCE_MARKS = ".,;:!?)]'\""


def mentioned_files(text: str, folder: Path) -> tuple[Path, ...]:
    """Only those that exist, so that `@decorator` and `me@example.com` stay plain text."""
    found: dict[Path, None] = {}
    for quoted, bare in _MENTION.findall(text):
        name = quoted or bare.replace("\\ ", " ")
        for spelling in (name, name.rstrip(_SENTENCE_MARKS)):
            path = os.path.normpath(folder / os.path.expanduser(spelling))
            if os.path.isfile(path) or (spelling.strip("/") and os.path.isdir(path)):
                found[Path(path)] = None
                break
    return tuple(found)
