"""Path patterns in rules, which read like the lines of a `.gitignore`."""

import os
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from hooks_core.domain.hook import Hook
from hooks_core.domain.matching import SEARCH_SECONDS, MatcherError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.places import Places

if TYPE_CHECKING:
    import regex

_WILD = lazy_pattern(r"[*?\[\\]")


@lazy_dataclass(frozen=True)
class PathPattern:
    text: str
    """As written."""
    bases: frozenset[str]
    """The folders that it starts from, each as spelled and behind its links."""
    glob: str
    """Below a base. What it names, it covers with all that is inside."""
    exceptions: tuple["PathPattern", ...] = ()
    ignores_case: bool = True

    def matches(self, path: Path | str) -> bool:
        """Whether it covers the absolute `path`, as that is spelled or behind its links."""
        return any(map(self.names, spellings(path)))

    def names(self, path: str) -> bool:
        """Like `matches` for an absolute path that is already normal, but with no look at the disk."""
        if not self._fits(path):
            return False
        # As in git, a later `!` pattern takes a file out of a rule, unless the rule holds its whole folder.
        is_spared = any(exception.names(path) for exception in self.exceptions)
        return not is_spared or self._fits(path.rpartition("/")[0])

    def starts_below(self, folder: Path) -> bool:
        """Whether it names something by its place that is inside `folder`, and so goes where that goes."""
        from glob import iglob

        literal = takewhile(lambda part: not _WILD.search(part), self.glob.split("/"))
        if not (rest := "/".join(literal)) and self.glob.startswith("**/"):
            name = self.glob.removeprefix("**/")
            return os.path.isdir(folder) and any(iglob(name, root_dir=folder, include_hidden=True))  # noqa: PTH207
        starts = (Path(base, rest) for base in self.bases)
        return any(os.path.lexists(s) and any(map(s.is_relative_to, spellings(folder))) for s in starts)

    def _fits(self, path: str) -> bool:
        expression = _compile(self.glob, self.ignores_case)
        try:
            return any(
                expression.match(path[len(prefix) :], timeout=SEARCH_SECONDS)
                for base in self.bases
                if path.startswith(prefix := f"{base.rstrip('/')}/")
            )
        except TimeoutError:
            raise MatcherError(f"The pattern {self.text} took too long to test. Use fewer stars.") from None


def hook_pattern(text: str, hook: Hook, places: Places) -> PathPattern:
    """The pattern in a hook's `if`, or in a deny or ask rule."""
    is_claude_home = hook.scope == "user" and not hook.is_own and not hook.origin.plugin
    top = hook.source.parent if is_claude_home else hook.origin.folder
    found = path_pattern(text, places, hook.origin.folder, top, floats=hook.is_permission_rule)
    if not hook.is_permission_rule or text.startswith(("/", "~")):
        return found
    spared = hook.action.get("except", ())
    exceptions = (path_pattern(each, places, hook.origin.folder, top, floats=True) for each in spared)
    return replace(found, exceptions=tuple(exceptions))


def path_pattern(text: str, places: Places, folder: Path, top: Path, *, floats: bool = False) -> PathPattern:
    """A relative pattern starts at `folder`, and `/x` at `top`. With `floats`, `name/**` is at any depth."""
    if text.startswith("//"):
        return _below(Path("/"), text, text)
    if text == "~" or text.startswith("~/"):
        return _below(places.home, text[1:], text)
    if text.startswith("/"):
        return _below(top, text, text)
    if text.startswith("../"):
        return _below(folder, text, text)
    glob = text.removeprefix("./").removesuffix("/**").rstrip("/") or "**"
    anywhere = "/" not in glob and (floats or not text.endswith("/**"))
    return PathPattern(text, frozenset({str(places.launch), str(folder)}), f"**/{glob}" if anywhere else glob)


def _below(base: Path, rest: str, text: str) -> PathPattern:
    """Moves the pattern's literal folders into the base, since one of them may be a link."""
    parts = rest.strip("/").removesuffix("/**").split("/")
    literal = next((n for n, part in enumerate(parts) if _WILD.search(part)), len(parts) - 1)
    bases = frozenset(spellings(base.joinpath(*parts[:literal])))
    return PathPattern(text, bases, "/".join(parts[literal:]) or "**")


def spellings(path: Path | str) -> set[str]:
    try:
        return {os.path.normpath(path), os.path.realpath(path)}
    except ValueError:  # a NUL or a lone surrogate, which no real file has in its name
        return {os.path.normpath(path)}


@lru_cache(maxsize=1024)
def _compile(pattern: str, ignores_case: bool) -> "regex.Pattern[str]":
    import regex
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | (glob.IGNORECASE if ignores_case else glob.CASE)
    expressions, _ = glob.translate([pattern, f"{pattern}/**"], flags=flags)
    return regex.compile("|".join(expressions))
