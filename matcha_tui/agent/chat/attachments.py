"""What a message attaches: `@path`, `@"path with spaces"`, or an image's whole path."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from hooks_core.domain.tools import GLOB, READ
from hooks_core.support.text import Json

_MENTION = re.compile(r'(?<![^\s(\[])@(?:"([^"\n]+)"|((?:\\ |\S)+))')
# A terminal pastes a dropped file's whole path: quoted, with its spaces escaped or as they are, or as a URL.
_PASTED_IMAGE = re.compile(
    r"""(?<![^\s'"(])(?=((?:file://)?~?/[^\n]{1,1000}?\.(?:png|jpe?g|gif|webp))\b)""", re.IGNORECASE
)
_MOST_PASTED = 10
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
    return tuple(found | dict.fromkeys(_pasted_images(text)[:_MOST_PASTED]))


def attaching_call(path: Path) -> tuple[str, Json]:
    """The tool that attaches it, with its input."""
    return (
        (GLOB, {"pattern": "*", "path": str(path)})
        if os.path.isdir(path)
        else (READ, {"file_path": str(path)})
    )


def _pasted_images(text: str) -> list[Path]:
    names = (
        unquote(name.removeprefix("file://")) if name.startswith("file:") else re.sub(r"\\(.)", r"\1", name)
        for name in _PASTED_IMAGE.findall(text)
    )
    return [Path(os.path.normpath(path)) for path in map(os.path.expanduser, names) if os.path.isfile(path)]
