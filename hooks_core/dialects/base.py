"""What a dialect must say: where its files are, how they read, and how its hooks are spoken to."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.common.nested import Report, nested_entries
from hooks_core.dialects.common.settings import files_named
from hooks_core.domain import matching
from hooks_core.domain.events import Event, EventName
from hooks_core.domain.hook import Entry, Hook, Origin, State, permission_rule
from hooks_core.domain.matching import MatcherError, MatchStyle
from hooks_core.domain.plain_handler import handler_fields
from hooks_core.domain.verdict import Answer, Decision, Output
from hooks_core.support.documents import parse_document
from hooks_core.support.errors import InvalidHookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places, system_folder
from hooks_core.support.text import Json, encodable, one_line


class UnsupportedError(Exception):
    """The entry is sound in its own tool, but Matcha cannot honour it."""


@lazy_dataclass(frozen=True)
class Switch:
    """A file's off switches."""

    off: bool | None = None
    """True: all of the dialect's hooks are off. False: on again. None: the file does not say."""
    keys: frozenset[str] = frozenset()
    """Single hooks that are off, by one of their `switch_keys`."""
    setting: str = ""
    """The setting's name, for the user."""
    managed_only: str = ""
    """The name of a setting that lets only managed hooks run. It counts in a managed file."""

    @property
    def says_anything(self) -> bool:
        return self.off is not None or bool(self.keys or self.managed_only)


class Dialect(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    events: ClassVar[Mapping[str, tuple[EventName, ...]]]
    """Its events, and Matcha's that fire each. An empty tuple: Matcha has no such moment."""
    not_events: ClassVar[tuple[str, ...]] = ()
    """Settings that its files keep among the events."""
    types: ClassVar[frozenset[str]] = frozenset({"command"})
    keys: ClassVar[frozenset[str]]
    """The keys of `schema` that its files honour; the others are dropped before a handler is read."""
    timeouts_per_second: ClassVar[int] = 1
    hears_async: ClassVar[bool] = False
    """A command may make itself async with its first line."""
    keeps_field_types: ClassVar[bool] = True
    """In an `mcp_tool` hook's input, a `${field}` that is a whole value need not become text."""
    system_names: ClassVar[tuple[str, str]]
    """Its system folder's name in /etc, and in macOS's Application Support if it is there instead."""
    managed: ClassVar[tuple[str, ...]]
    """The files in that folder, in order. `*` may stand in a file's name."""
    rule_files: ClassVar[str] = ""
    """Files of rules beside its user's and projects' files, likewise."""

    # Files

    @abstractmethod
    def user_files(self, places: Places) -> list[Path]:
        """Where its user-level files may be, existing or not, in order."""

    @abstractmethod
    def project_files(self, folder: Path) -> list[Path]:
        """Where its files may be in a project folder, in order."""

    def user_folder(self, places: Places) -> Path:
        """Such as `~/.claude`."""
        return self.user_files(places)[0].parent

    def system_folder(self) -> Path:
        return system_folder(*self.system_names)

    def managed_files(self) -> list[Path]:
        folder = self.system_folder()
        return [path for name in self.managed for path in files_named(folder / name)]

    def parse(self, data: bytes, origin: Origin, on_repeat: Callable[[str], None]) -> Json:
        return parse_document(data, origin.path.suffix, on_repeat)

    def entries(self, document: Json, report: Report) -> Iterator[Entry]:
        for key in filter(self.native_event, document):
            report(key, f'Events belong inside "hooks". Write {{"hooks": {{"{key}": [...]}}}}.')
        return nested_entries(document, report, self.not_events)

    def switch(self, document: Json) -> Switch:
        return Switch()

    def build(self, entry: Entry, origin: Origin, default_timeout: float) -> Hook:
        """The entry as a hook. One that cannot run is `invalid` or `unsupported`, with the reason."""
        hook = self._outline(entry, origin)
        try:
            return self.refine(self._read(hook, default_timeout))
        except UnsupportedError as error:
            return replace(hook, state=State.UNSUPPORTED, state_reason=encodable(str(error)))
        except (InvalidHookError, MatcherError) as error:
            return replace(hook, state=State.INVALID, state_reason=encodable(str(error)))

    def native_event(self, spelling: str) -> str | None:
        return spelling if spelling in self.events else None

    def events_named(self, names: str) -> dict[str, tuple[EventName, ...]]:
        return {name: self.events[name] for name in names.split()}

    def match_style(self, native_event: str) -> MatchStyle:
        return MatchStyle.LIST_OR_REGEX

    def default_timeout(self, hook: Hook, configured: float) -> float:
        """Seconds for a hook that names no timeout. `configured` is the user's setting for own files."""
        return configured

    def honoured_fields(self, handler: Json) -> Json:
        return {key: value for key, value in handler.items() if key in self.keys}

    def refine(self, hook: Hook) -> Hook:
        """Apply the dialect's own keys and rules. May raise InvalidHookError or UnsupportedError."""
        return hook

    # Runs

    def applies(self, hook: Hook, event: Event) -> bool:
        """Whether this tool would fire the hook's event at this moment, whatever the matcher."""
        return not (event.result and event.result.denied)

    @abstractmethod
    def subjects(self, hook: Hook, event: Event) -> tuple[str, ...] | None:
        """What the matcher is tried on; None where this tool ignores it."""

    def working_folder(self, hook: Hook, places: Places) -> Path:
        return hook.origin.folder

    def variables(self, hook: Hook, places: Places) -> dict[str, str]:
        """Its own variables that are known at load, such as folders. They count in resolving scripts."""
        return {}

    def limit_request(self, hook: Hook, places: Places) -> Hook:
        """An http hook as its tool's settings let it run. Raises HookError if they forbid it."""
        return hook

    def inherited_variables(self, places: Places) -> Mapping[str, str]:
        """What its hooks' environment starts from."""
        return os.environ

    def session_variables(self, event: Event) -> dict[str, str]:
        return {}

    @abstractmethod
    def encode(self, hook: Hook, event: Event, places: Places) -> Json:
        """The payload."""

    @abstractmethod
    def decode(self, hook: Hook, event: Event, output: Output, places: Places) -> Answer:
        """Read what a command or server sent back. Failed starts, signals and timeouts never get here."""

    def judge(self, hook: Hook, event: Event, reply: Json) -> Answer:
        """Read a `prompt` hook's reply, whose `ok` is known to be true or false."""
        if reply["ok"]:
            return Answer()
        return Answer(decision=Decision.BLOCK, reason=str(reply.get("reason") or ""))

    def _outline(self, entry: Entry, origin: Origin) -> Hook:
        """Enough to list the entry, however broken it is."""
        written = entry.handler if isinstance(entry.handler, dict) else {}
        native = self.native_event(entry.event) or encodable(entry.event)
        triggers = self.events.get(native, ())
        return Hook(
            origin=origin,
            entry=entry,
            event=triggers[0].value if triggers else native,
            native_event=native,
            triggers=triggers,
            matcher=_text(entry.matcher).strip(),
            match_style=self.match_style(native),
            type=_text(written.get("type")).strip() or "command",
            name=_text(written.get("name")),
            command=_text(written.get("command")),
        )

    def _read(self, hook: Hook, configured_timeout: float) -> Hook:
        self._check_event(hook)
        written = hook.entry.handler
        if not isinstance(written, dict):
            raise InvalidHookError('A hook must be an object, such as {"command": "./guard.sh"}.')
        if not isinstance(written.get("type"), str | None):
            raise InvalidHookError('"type" must be text, such as "command".')
        if hook.type not in self.types:
            raise UnsupportedError(
                f"Matcha does not run hooks of type {one_line(hook.type)} from {self.title} files. "
                f"It runs {', '.join(sorted(self.types))}."
            )
        if not isinstance(hook.entry.matcher, str | None):
            raise InvalidHookError('The matcher must be text, such as "Edit|Write".')
        fields = handler_fields(hook.type, self.honoured_fields(written))
        given = fields.pop("timeout")
        seconds = (
            given / self.timeouts_per_second if given else self.default_timeout(hook, configured_timeout)
        )
        hook = replace(hook, timeout=seconds, **fields)
        self.check_matcher(hook)
        if hook.condition:
            from hooks_core.rules import parse_rule

            parse_rule(hook.condition)
        return hook

    def check_matcher(self, hook: Hook) -> None:
        matching.validate(hook.matcher, hook.match_style)

    def _check_event(self, hook: Hook) -> None:
        if hook.triggers:
            return
        if hook.native_event in self.events:
            raise UnsupportedError(f"Matcha has no counterpart of {self.title}'s {hook.native_event} event.")
        from difflib import get_close_matches

        known = {name.lower(): name for name in self.events}
        close = get_close_matches(hook.native_event[:100].lower(), known, n=1, cutoff=0.75)
        hint = f" Did you mean {known[close[0]]}?" if close else ""
        raise UnsupportedError(f"{one_line(hook.native_event)} is not an event in {self.title} files.{hint}")


def restriction(entry: Entry, origin: Origin, listed_in: str) -> Hook:
    """A deny or ask rule as a hook, `invalid` if it does not parse. `listed_in` says where it is."""
    from hooks_core.rules import parse_rule

    written, why = entry.handler["if"], _text(entry.handler.get("reason"))
    rule = encodable(written) if isinstance(written, str) else repr(written)
    hook = permission_rule(
        entry,
        origin,
        rule=rule,
        label=f"{'Deny' if entry.handler['type'] == 'block' else 'Ask'} rule {rule}",
        reason=f"It matches {one_line(rule, 300)} in {listed_in}. {why}".strip(),
    )
    try:
        if not isinstance(written, str):
            raise InvalidHookError('A rule must be text, such as "Read(.env)".')
        parse_rule(rule)
    except InvalidHookError as error:
        return replace(hook, state=State.INVALID, state_reason=str(error))
    return hook


def _text(value: object) -> str:
    return encodable(value) if isinstance(value, str) else ""
