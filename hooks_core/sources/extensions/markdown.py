"""What an instruction file's Markdown says to its reader: comments to drop, and files to import."""

import re

from hooks_core.support.lazy_pattern import lazy_pattern

_FENCE = r"^[ \t]*(?P<mark>`{3,}+|~{3,}+)(?![^\n]*`)(?s:.*?)(?:^[ \t]*(?P=mark)[`~]*[ \t]*$|\Z)"
_COMMENT_BLOCK = lazy_pattern(
    rf"{_FENCE}|(?P<comment>^[ ]{{0,3}}<!--(?s:.*?)(?P<end>-->[ \t]*\n?|\Z))", re.MULTILINE
)
_IMPORT = lazy_pattern(
    rf"{_FENCE}|<!--[^\n]{{0,2000}}?-->|(?P<ticks>`++)[^\n]{{0,2000}}?(?P=ticks)"
    r"|(?<![^\s*_\[])@(?P<path>[\w.~/](?:\\ |[^\s`*\]])*)",
    re.MULTILINE,
)


def without_comments(text: str) -> str:
    """A comment that starts a line is a note for people. One inside a line or a code block stays."""
    return _COMMENT_BLOCK.sub(lambda found: "" if found["end"] else found[0], text).strip()


def imports_in(text: str) -> list[str]:
    """The paths after `@`, outside code."""
    paths = (found["path"] for found in _IMPORT.finditer(text) if found["path"])
    return list(dict.fromkeys(path.partition("#")[0].replace("\\ ", " ") for path in paths))
