"""What a message attaches: `@path`, `@path#L5-9`, `@"path with spaces"`, or an image's whole path."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from hooks_core.domain.tools import GLOB, READ
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import Json

_MENTION = lazy_pattern(r'(?<![^\s(\[])@(?:"([^"\n]+)"|((?:\\ |\S)+))')
# A terminal pastes a dropped file's whole path: quoted, with its spaces escaped or as they are, or as a URL.
_PASTED_IMAGE = lazy_pattern(
    r"""(?<![^\s'"(])(?=((?:file://)?~?/[^\n]{1,1000}?\.(?:png|jpe?g|gif|webp))\b)""", re.IGNORECASE
)
_LINES = lazy_pattern(r"L([1-9][0-9]{0,8})(?:-L?([0-9]{1,9}))?")
_MOST_PASTED = 10
_SENTENCE_MARKS = ".,;:!?)]'\""


class Mention(NamedTuple):
    path: Path
    first: int = 0
    """With `last`, the lines that are meant; 0 for the whole file."""
    last: int = 0


def mentioned_files(text: str, folder: Path) -> tuple[Mention, ...]:
    """Only those that exist, so that `@decorator` and `me@example.com` stay plain text."""
    found: dict[Mention, None] = {}
    for quoted, bare in _MENTION.findall(text):
        name = quoted or bare.replace("\\ ", " ")
        whole, _, part = name.partition("#")
        for spelling in (name, name.rstrip(_SENTENCE_MARKS), whole):
            path = os.path.normpath(folder / os.path.expanduser(spelling))
            if os.path.isfile(path) or (spelling.strip("/") and os.path.isdir(path)):
                span = None if "#" in spelling else _LINES.match(part)
                lines = sorted((int(span[1]), int(span[2] or span[1]))) if span else ()
                found[Mention(Path(path), *lines)] = None
                break
    return tuple(found | dict.fromkeys(map(Mention, _pasted_images(text)[:_MOST_PASTED])))


def attaching_call(mention: Mention) -> tuple[str, Json]:
    """The tool that attaches it, with its input."""
    path, first, last = mention
    if os.path.isdir(path):
        return GLOB, {"pattern": "*", "path": str(path)}
    return READ, {"file_path": str(path), **({"offset": first, "limit": last - first + 1} if first else {})}


def _pasted_images(text: str) -> list[Path]:
    names = (
        unquote(name.removeprefix("file://")) if name.startswith("file:") else re.sub(r"\\(.)", r"\1", name)
        for name in _PASTED_IMAGE.findall(text)
    )
    return [Path(os.path.normpath(path)) for path in map(os.path.expanduser, names) if os.path.isfile(path)]
