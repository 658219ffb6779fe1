"""Path patterns in rules, which read like the lines of a `.gitignore`."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from hooks_core.domain.hook import Hook
from hooks_core.domain.matching import SEARCH_SECONDS, MatcherError
from hooks_core.support.places import Places

if TYPE_CHECKING:
    import regex


def matches(pattern: str, path: Path | str, hook: Hook, places: Places) -> bool:
    """Whether `pattern` names `path` or a folder above it, as it is spelled or behind its links."""
    name = re.sub(r"^\$(HOME|\{HOME\})/", "~/", str(path))
    spelled = places.home / name[2:] if name.startswith("~/") else places.launch / name
    return any(
        _names(pattern, form, hook, places) and not _is_spared(pattern, form, hook, places)
        for form in _spellings(spelled)
    )


def _is_spared(pattern: str, form: str, hook: Hook, places: Places) -> bool:
    """As in git, a later `!` pattern takes a file out of a rule, unless the rule holds its whole folder."""
    exceptions = hook.action.get("except", ()) if hook.is_permission_rule else ()
    return (
        any(_names(exception, form, hook, places) for exception in exceptions)
        and not pattern.startswith(("/", "~"))
        and not _names(pattern, str(Path(form).parent), hook, places)
    )


def _names(pattern: str, form: str, hook: Hook, places: Places) -> bool:
    bases, glob = _anchor(pattern, hook, places)
    prefixes = [f"{base.rstrip('/')}/" for base in bases]
    try:
        return any(
            _compile(glob).match(form.removeprefix(prefix), timeout=SEARCH_SECONDS)
            for prefix in prefixes
            if form.startswith(prefix)
        )
    except TimeoutError:
        raise MatcherError(f"The pattern {pattern} took too long to test. Use fewer stars.") from None


def _anchor(pattern: str, hook: Hook, places: Places) -> tuple[set[str], str]:
    """The folders that a pattern starts from, and its glob below them."""
    if pattern.startswith("//"):
        return _below(Path("/"), pattern)
    if pattern == "~" or pattern.startswith("~/"):
        return _below(places.home, pattern[1:])
    if pattern.startswith("/"):
        is_claude_home = hook.scope == "user" and not hook.is_own and not hook.origin.plugin
        return _below(hook.source.parent if is_claude_home else hook.origin.folder, pattern)
    if pattern.startswith("../"):
        return _below(hook.origin.folder, pattern)
    is_folder_glob = pattern.endswith("/**")
    glob = pattern.removeprefix("./").removesuffix("/**").rstrip("/") or "**"
    # A lone name is found at any depth. So is `name/**`, but only in a permission rule.
    anywhere = "/" not in glob and (hook.is_permission_rule or not is_folder_glob)
    return {str(places.launch), str(hook.origin.folder)}, f"**/{glob}" if anywhere else glob


def _below(base: Path, pattern: str) -> tuple[set[str], str]:
    """Moves the pattern's literal folders into the base, since one of them may be a link."""
    parts = pattern.strip("/").removesuffix("/**").split("/")
    literal = next((n for n, part in enumerate(parts) if re.search(r"[*?\[\\]", part)), len(parts) - 1)
    return _spellings(base.joinpath(*parts[:literal])), "/".join(parts[literal:]) or "**"


def _spellings(path: Path) -> set[str]:
    try:
        return {os.path.normpath(path), os.path.realpath(path)}
    except ValueError:  # a NUL or a lone surrogate, which no real file has in its name
        return {os.path.normpath(path)}


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> "regex.Pattern[str]":
    import regex
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.IGNORECASE | glob.FORCEUNIX
    expressions, _ = glob.translate([pattern, f"{pattern}/**"], flags=flags)
    return regex.compile("|".join(expressions))
