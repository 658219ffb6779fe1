"""Registering Matcha as a hook in another tool's user file, and taking it out again."""

from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from hooks_core.dialects import FOREIGN_DIALECTS, dialect_named, host_named
from hooks_core.dialects.common.connection import connection_command, is_connection
from hooks_core.dialects.common.nested import nested_entries
from hooks_core.domain.events import POWERS, EventName
from hooks_core.domain.hook import Entry
from hooks_core.domain.questions import Question, Section
from hooks_core.editing.document import refuse_repeat
from hooks_core.editing.json_text import Pointer, appended, holds_only_one, removed
from hooks_core.editing.targets import Target, conflict_error, naming_file, target_at, write_target
from hooks_core.editing.versions import Versions
from hooks_core.sources.catalog import Catalog
from hooks_core.support.atomic import locked
from hooks_core.support.documents import object_at, parse_document, without_comments
from hooks_core.support.errors import HookError, UnreadableFileError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places, refuse_inside_session
from hooks_core.support.text import Json, one_line

_NEED_MATCHA = ("prompt", "agent", "mcp_tool")
_CONNECTING = "Before connecting"


@lazy_dataclass(frozen=True)
class ConnectionEdit:
    host: str
    connects: bool
    target: Target
    data: bytes | None
    """The file as it will be; None if it goes."""
    limits: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        return self.data == self.target.seen


def host_file(host: str, places: Places) -> Path:
    return dialect_named(host).user_files(places)[0]


def connection_entries(document: Json) -> list[Entry]:
    return [entry for entry in nested_entries(document) if is_connection(entry.handler)]


class Connections:
    def __init__(self, catalog: Catalog, versions: Versions) -> None:
        self._catalog, self._places, self._versions = catalog, catalog.places, versions

    def plan(self, host: str, *, connect: bool) -> ConnectionEdit:
        if host not in FOREIGN_DIALECTS:
            raise HookError(f"There is no agent named {one_line(host)}. Use {', '.join(FOREIGN_DIALECTS)}.")
        target = target_at(host_file(host, self._places), self._places, may_be_foreign=True)
        with naming_file(target.path, self._places, "Mend the file, then try again."):
            if connect:
                return ConnectionEdit(
                    host, True, target, _connected(host, target.seen), tuple(self._limits(host))
                )
            return ConnectionEdit(host, False, target, self._disconnected(host, target))

    def question(self, edit: ConnectionEdit) -> Question:
        title, file = dialect_named(edit.host).title, Section("File", self._places.short(edit.target.path))
        if not edit.connects:
            does = Section("", f"Matcha's entries are removed, so its hooks no longer run in {title}.")
            return Question("hook_change", f"Disconnect {title}?", (does, file))
        sections = (
            Section("", f"Your own hooks, and a project's once you trust them, will run in {title} too."),
            file,
            Section("Adds, at each of these events", ", ".join(host_named(edit.host).events)),
            Section("The command", connection_command(edit.host), "shell"),
            Section(f"What {title} cannot honour", "\n".join(f"- {limit}" for limit in edit.limits)),
        )
        return Question("hook_change", f"Connect {title}?", sections)

    def apply(self, edit: ConnectionEdit) -> str:
        """What to tell the user."""
        refuse_inside_session()
        title, name = dialect_named(edit.host).title, self._places.short(edit.target.path)
        if edit.is_empty:
            return f"{title} is {'already' if edit.connects else 'not'} connected. Nothing was written."
        with locked(self._versions.folder, self._places):
            if target_at(edit.target.path, self._places, may_be_foreign=True) != edit.target:
                raise conflict_error(edit.target, self._places)
            cause = _CONNECTING if edit.connects else "Before disconnecting"
            write_target(edit.target, edit.data, cause, self._versions, self._places)
        self._catalog.reload()
        kept = f"The previous version of {name} is kept."
        if not edit.connects:
            return f"Disconnected {title}. {kept}"
        return (
            f"Connected {title}, from its next start. {kept} {host_named(edit.host).after_connecting}".strip()
        )

    def _disconnected(self, host: str, target: Target) -> bytes | None:
        if target.seen is None or not connection_entries(parse_document(target.seen)):
            return target.seen
        before = list(self._before_connecting(target.path))
        own = _own_holders(before)
        # If nothing else has changed, the file goes back to the very bytes that it had, or away.
        for old in before:
            with suppress(HookError):
                if _connected(host, old) == target.seen:
                    return old and _without_connection(old.decode(), own).encode()
        return _without_connection(target.seen.decode(), own).encode()

    def _before_connecting(self, path: Path) -> Iterator[bytes | None]:
        """The file as each connecting found it, newest first."""
        for version in self._versions.of(path):
            with suppress(HookError):
                if version.cause == _CONNECTING:
                    yield self._versions.read(version)

    def _limits(self, name: str) -> Iterator[str]:
        host = host_named(name)
        own = [hook for hook in self._catalog.hooks if hook.is_own and hook.runs and not hook.origin.owner]
        fired = {event for events in host.events.values() for event in events}
        where = "Except at a tool call, an" if host.asks_at else "An"
        yield f"{where} ask becomes a deny with the reason."
        yield "A block at SessionStart blocks each prompt instead."
        if unblockable := [e for e in fired - host.blocks_at - {EventName.SESSION_START} if POWERS[e].block]:
            yield f"A block at {', '.join(sorted(unblockable))} is only shown."
        if late := [event for event in fired - host.reminds_at if POWERS[event].remind]:
            yield f"A reminder at {', '.join(sorted(late))} waits for the next event that takes one."
        yield from host.limits
        yield f"Hooks of type {', '.join(_NEED_MATCHA)} need Matcha's model or servers, so they fail there."
        yield "Only the events above are passed on."
        for hook in own:
            if fired.isdisjoint(hook.triggers) or hook.type in _NEED_MATCHA:
                yield f"Your {hook.event} hook {one_line(hook.label, 60)} will not work there."


def _connected(name: str, data: bytes | None) -> bytes:
    host, command = host_named(name), connection_command(name)
    document = parse_document(data or b"", on_repeat=refuse_repeat)
    present = {entry.event for entry in connection_entries(document) if entry.handler["command"] == command}
    if data and present == host.events.keys() and len(connection_entries(document)) == len(present):
        return data
    text = (data or b"").decode()
    text = (
        _without_connection(text)
        if "{" in without_comments(text)
        else f"{text}\n{host.empty_file}".lstrip("\n")
    )
    needed: Json = {**parse_document(host.empty_file.encode()), "hooks": {}}
    for key, value in needed.items():
        text = text if key in parse_document(text.encode()) else appended(text, (), value, key)
    if not isinstance(events := parse_document(text.encode())["hooks"], dict):
        raise UnreadableFileError('"hooks" must be an object whose keys are events.')
    for event in host.events:
        entry = host.entry(event, command)
        if not isinstance(events.get(event, []), list):
            raise UnreadableFileError(f"hooks.{event} must hold a list.")
        # At the end, since Codex knows the hooks that the user approved by their positions.
        text = (
            appended(text, ("hooks", event), entry)
            if event in events
            else appended(text, ("hooks",), [entry], event)
        )
    return text.encode()


def _own_holders(before: list[bytes | None]) -> list[Pointer]:
    """`hooks` and the events in it, as far as the file had them when it was last not connected."""
    for data in before:
        if not connection_entries(document := parse_document(data or b"")):
            events = [("hooks", event) for event in object_at(document, "hooks")]
            return [("hooks",), *events] if "hooks" in document else []
    return []


def _without_connection(text: str, own: Container[Pointer] = ()) -> str:
    """Each entry goes with its group, its event and `hooks`, but for those that hold more or are `own`."""
    while entries := connection_entries(parse_document(text.encode())):
        pointer = entries[0].pointer
        while len(pointer) > 1 and holds_only_one(text, pointer[:-1]):
            holder = pointer[: -2 if len(pointer) == 5 else -1]  # a group's list goes with the group
            if holder in own:
                break
            pointer = holder
        text = removed(text, pointer)
    return text
