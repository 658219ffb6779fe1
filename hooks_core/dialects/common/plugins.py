"""What a tool's plugin format must say: where its plugins are, and how their folders are laid out."""

from collections.abc import Iterator, Sequence
from dataclasses import field
from pathlib import Path
from typing import ClassVar

from hooks_core.domain.hook import Problem, Scope
from hooks_core.support.documents import read_document
from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.fingerprints import Stamp, stamp
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places, path_from
from hooks_core.support.text import Json, compact_json, encodable, is_path


@lazy_dataclass()
class PluginReader:
    """Reads the files that say which plugins there are, and remembers where it looked."""

    last_good: dict[Path, Json] = field(default_factory=dict)
    """Kept from load to load, so that a slip in a file does not switch its plugins' guards off."""
    stamps: dict[Path, Stamp] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    _documents: dict[Path, Json] = field(default_factory=dict)

    def exists(self, path: Path) -> bool:
        return self.stamps.setdefault(path, stamp(path)) is not None

    def read(self, path: Path) -> Json:
        """Empty if it is missing. Raises UnreadableFileError."""
        if path not in self._documents:
            try:
                self._documents[path] = read_document(path) if self.exists(path) else {}
            except FileNotFoundError:
                self._documents[path] = {}
            self.last_good[path] = self._documents[path]
        return self._documents[path]

    def document(self, path: Path, *, quietly: bool = False) -> Json:
        """As it last parsed. `quietly` is for hook files, whose faults loading reports."""
        try:
            return self.read(path)
        except UnreadableFileError as error:
            if not quietly:
                self.report(path, str(error))
            return self.last_good.get(path, {})

    def children(self, folder: Path) -> list[Path]:
        try:
            found = sorted(folder.iterdir(), key=str) if self.exists(folder) else []
        except OSError:
            return []
        return [path for path in found if not path.name.startswith(".")]

    def report(self, path: Path, message: str) -> None:
        if (problem := Problem(path, encodable(message))) not in self.problems:
            self.problems.append(problem)


@lazy_dataclass(frozen=True)
class PluginSwitch:
    """One file's word on whether a plugin is on."""

    on: bool
    source: Path
    scope: Scope = "user"
    managed: bool = False


@lazy_dataclass(frozen=True)
class Listing:
    """A manifest, or a marketplace's entry for a plugin, which may say the same things."""

    path: Path
    fields: Json
    within: tuple[str | int, ...] = ()


@lazy_dataclass(frozen=True, kw_only=True)
class Install:
    """A plugin as its tool's files name it, before its folder is read."""

    id: str
    root: Path
    data: Path
    """The folder that it may keep its own data in."""
    switches: Sequence[PluginSwitch]
    """At least one; a later one overrides an earlier."""
    files_scope: Scope = "user"
    listing: Listing | None = None
    options: Json = field(default_factory=dict)
    added: Path | None = None
    fault: str = ""
    """Why it cannot be found."""


@lazy_dataclass(frozen=True)
class Option:
    key: str
    variable: str
    value: str | None
    is_secret: bool = False
    is_required: bool = False


class PluginFormat:
    manifests: ClassVar[tuple[str, ...]]
    """The first marks a folder as this tool's plugin; the others serve for a plugin that it installed."""
    usual: ClassVar[dict[str, tuple[str, ...]]]
    """By the manifest's key for each part, where the part is if the manifest does not say."""
    additive: ClassVar[frozenset[str]] = frozenset()
    """The keys whose paths add to the usual ones. The others replace them."""
    instructions_key: ClassVar[str] = ""
    left_out: ClassVar[dict[str, tuple[str, str]]] = {}
    """By key, the parts that Matcha lacks: their usual place, and why they are left out."""

    def installed(self, places: Places, reader: PluginReader) -> Iterator[Install]:
        return iter(())

    def variables(self, root: Path, data: Path, places: Places) -> dict[str, str]:
        return {"CLAUDE_PLUGIN_ROOT": str(root), "CLAUDE_PLUGIN_DATA": str(data)}

    def options(self, manifest: Json, install: Install) -> Iterator[Option]:
        return iter(())

    def server_name(self, plugin: str, server: str) -> str:
        return server


def path_in(value: object, folder: Path) -> Path | None:
    """A path as a settings file gives it; None if it is none."""
    if not (isinstance(value, str) and value and is_path(value)):
        return None
    return path_from(folder, value)


def option_text(value: object) -> str | None:
    if isinstance(value, list):
        return ",".join(option_text(item) or "" for item in value)
    text = value if isinstance(value, str) or value is None else compact_json(value)
    return text and encodable(text).replace("\0", "")


def split_id(plugin_id: str) -> tuple[str, str] | None:
    """The two halves of `name@marketplace`, if each is fit to be a folder's name."""
    name, _, marketplace = plugin_id.rpartition("@")
    fit = all(part.strip(".") and "/" not in part and part.isprintable() for part in (name, marketplace))
    return (name, marketplace) if fit else None
