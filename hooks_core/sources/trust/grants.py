"""trusted_folders.toml: what the user has reviewed, by project root."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, field
from pathlib import Path
from typing import Any

from hooks_core.support.atomic import locked, replace_file
from hooks_core.support.documents import parse_document
from hooks_core.support.errors import HookError, MatchaError, UnreadableFileError
from hooks_core.support.fingerprints import modified_at
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places, refuse_inside_session

FORMAT_VERSION = 2
"""Version 1 listed an entry's own scripts, but not the code that they load."""


@lazy_dataclass(frozen=True)
class Granted:
    """One entry, as it was when it was reviewed."""

    kind: str
    """`hook`, or a declaration's kind."""
    file: str
    """From the project root; absolute for a user's file."""
    entry: str
    """JSON: [event, matcher, handler] for a hook, [name, fields] for the others."""
    scripts: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each project file that it runs."""
    enabled: bool = True
    """Whether the project's files had it switched on."""
    partial_since: int = 0
    """For an item from version 1, whose `scripts` may lack files: when that file was written, in ns."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.kind, self.file, self.entry

    @property
    def parts(self) -> Any:
        """`entry`, parsed."""
        return json.loads(self.entry)


@lazy_dataclass()
class Grant:
    always: bool = False
    items: list[Granted] = field(default_factory=list)


def read_grants(places: Places) -> dict[Path, Grant]:
    try:
        # Not `read_bytes`: this file grows with every project, so it has no size limit.
        stored = parse_document(places.trust_file.read_bytes(), ".toml")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UnreadableFileError(f"It cannot be read: {error.strerror}.") from None
    if stored and stored.get("version") not in (1, FORMAT_VERSION):
        raise UnreadableFileError("Its version is not one that this Matcha reads.")
    since = max(modified_at(places.trust_file), 1) if stored.get("version") == 1 else 0
    try:
        return {Path(root): _grant(since, **table) for root, table in stored.get("folders", {}).items()}
    except (TypeError, ValueError, AttributeError, RecursionError):
        raise UnreadableFileError("Its tables are not as Matcha writes them.") from None


def _grant(since: int, /, always: Any = False, items: Any = ()) -> Grant:
    grant = Grant(always, [Granted(**{"partial_since": since, **item}) for item in items])
    for item in grant.items:
        parts, length = item.parts, 3 if item.kind == "hook" else 2
        texts = (item.kind, item.file, *item.scripts.values(), *parts[:1])
        if len(parts) != length or not all(isinstance(text, str) for text in texts):
            raise ValueError(item)
    if not isinstance(always, bool) or not all(isinstance(item.partial_since, int) for item in grant.items):
        raise ValueError(always)
    return grant


def corrupt_message(error: UnreadableFileError) -> str:
    return f"{error} No project is trusted until you mend or delete this file."


@contextmanager
def changing_grants(places: Places) -> Iterator[dict[Path, Grant]]:
    import tomlkit

    refuse_inside_session()
    with locked(places.trust_file, places):
        try:
            grants = read_grants(places)
        except UnreadableFileError as error:
            raise HookError(f"{places.short(places.trust_file)}: {corrupt_message(error)}") from None
        yield grants
        folders = {str(root): asdict(grant) for root, grant in grants.items()}
        try:
            data = tomlkit.dumps({"version": FORMAT_VERSION, "folders": folders}).encode()
        except UnicodeEncodeError:
            raise HookError("A path in this project is not valid UTF-8, so it cannot be trusted.") from None
        replace_file(places.trust_file, data)


def grant_of(grants: dict[Path, Grant], places: Places) -> Grant:
    """The project's own grant, and for a worktree also its main checkout's."""
    own = grants.get(places.base, Grant())
    shared = grants.get(places.main, Grant()) if places.main else Grant()
    return Grant(own.always, [*own.items, *shared.items])


def trusted_always(grants: dict[Path, Grant], places: Places) -> Path | None:
    """The folder, the project's or one above, that is trusted whatever changes."""
    above = (up for start in places.trust_roots for up in (start, *start.parents))
    return next((up for up in above if up in grants and grants[up].always), None)


def renew_grants(renewed: list[tuple[Granted, Granted]], places: Places) -> None:
    """Add to items from version 1 the files that they lack. With none to add, the file stays as it is."""
    if renewed := [(old, new) for old, new in renewed if old.scripts != new.scripts and not places.main]:
        with suppress(MatchaError, OSError), changing_grants(places) as grants:
            if grant := grants.get(places.base):
                grant.items = [
                    next((new for old, new in renewed if old == item), item) for item in grant.items
                ]
