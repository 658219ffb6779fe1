"""Path patterns in rules, which read like the lines of a `.gitignore`."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from hooks_core.hook import Hook
from hooks_core.matching import SEARCH_SECONDS, MatcherError
from hooks_core.places import Places

if TYPE_CHECKING:
    import regex


def matches(pattern: str, path: Path | str, hook: Hook, places: Places) -> bool:
    """Whether `pattern` names `path` or a folder above it, as it is spelled or behind its links."""
    if "\0" in str(path):
        return False
    bases, glob = _anchor(pattern, hook, places)
    spelled = places.launch / os.path.expanduser(path)
    try:
        return any(
            _compile(glob).match(str(form.relative_to(base)), timeout=SEARCH_SECONDS)
            for form in {Path(os.path.normpath(spelled)), Path(os.path.realpath(spelled))}
            for base in bases
            if base in form.parents
        )
    except TimeoutError:
        raise MatcherError(f"The pattern {pattern} took too long to test. Use fewer stars.") from None


def _anchor(pattern: str, hook: Hook, places: Places) -> tuple[set[Path], str]:
    """The folders that a pattern starts from, and its glob below them."""
    is_folder_glob = pattern.endswith("/**")
    pattern = pattern.removesuffix("/**").rstrip("/") if pattern.strip("/*") else "**"
    if pattern.startswith("//"):
        return _below(Path("/"), pattern)
    if pattern == "~" or pattern.startswith("~/"):
        return _below(places.home, pattern[1:])
    if pattern.startswith("/"):
        is_claude_home = hook.scope == "user" and not hook.is_own and not hook.origin.plugin
        return _below(hook.source.parent if is_claude_home else hook.origin.folder, pattern)
    if pattern.startswith("../"):
        return _below(hook.origin.folder, pattern)
    glob = "**" if pattern == "." else pattern.removeprefix("./")
    # A lone name is found at any depth. So is `name/**`, but only in a permission rule.
    anywhere = "/" not in glob and (hook.is_permission_rule or not is_folder_glob)
    return {places.launch, hook.origin.folder}, f"**/{glob}" if anywhere else glob


def _below(base: Path, pattern: str) -> tuple[set[Path], str]:
    """Moves the pattern's literal folders into the base, since one of them may be a link."""
    parts = pattern.strip("/").split("/")
    literal = next((n for n, part in enumerate(parts) if re.search(r"[*?\[\\\0]", part)), len(parts) - 1)
    folder = base.joinpath(*parts[:literal])
    bases = {Path(os.path.normpath(folder)), Path(os.path.realpath(folder))}
    return bases, "/".join(parts[literal:]) or "**"


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> "regex.Pattern[str]":
    import regex
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.IGNORECASE | glob.FORCEUNIX
    expressions, _ = glob.translate([pattern, f"{pattern}/**"], flags=flags)
    return regex.compile("|".join(expressions))
