"""One hook, whichever tool's file it came from."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from hooks_core.domain.events import EventName
from hooks_core.domain.matching import MatchStyle
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.masking import mask_url
from hooks_core.support.text import Json, one_line

Scope = Literal["user", "project"]
OnFailure = Literal["continue", "ask", "block"]
OWN_DIALECT = "matcha"


class State(StrEnum):
    ACTIVE = "active"
    DISABLED = "disabled"
    UNTRUSTED = "untrusted"
    CHANGED = "changed"
    DUPLICATE = "duplicate"
    UNSUPPORTED = "unsupported"
    INVALID = "invalid"

    @property
    def awaits_review(self) -> bool:
        return self in (State.UNTRUSTED, State.CHANGED)

    @property
    def is_live(self) -> bool:
        """It runs, or would once it is trusted."""
        return self not in (State.DISABLED, State.UNSUPPORTED, State.INVALID)


@dataclass(frozen=True, slots=True)
class Problem:
    """A fault in a file. The message names the place and the fix."""

    file: Path
    message: str

    def to_json(self) -> Json:
        return {"file": str(self.file), "message": self.message}


@lazy_dataclass(frozen=True)
class Origin:
    """A hook file, and what its place says about it."""

    path: Path
    scope: Scope
    dialect: str
    folder: Path
    """The folder that a project file belongs to, else the project root."""
    owner: str = field(default="", kw_only=True)
    """The skill or agent in whose front matter the hooks are, such as `skill deploy`."""
    added: Path | None = None
    """The path given to /hooks-add that brought it."""
    plugin: Path | None = None
    """The folder of the plugin that it belongs to."""
    plugin_key: str = ""
    within: tuple[str | int, ...] = ()
    """Where the hooks are, in a manifest that holds them among other things."""
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """What its hooks get beside their dialect's, such as CLAUDE_PLUGIN_ROOT."""
    only_rules: bool = False
    """It is the main checkout's, and its hooks are not for a worktree."""
    managed: bool = False
    """An administrator put it there, so no switch of a user's or a project's reaches it."""


@lazy_dataclass(frozen=True)
class Entry:
    """A handler as its file has it."""

    event: str
    matcher: Any
    handler: Any
    pointer: tuple[str | int, ...] = ()
    """The keys and indexes that lead to the handler in the document."""

    @property
    def place(self) -> str:
        return describe_place(self.pointer)


def describe_place(pointer: tuple[str | int, ...]) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in pointer).removeprefix(".")


@lazy_dataclass(frozen=True)
class Launch:
    """How a command hook starts, with its paths resolved."""

    argv: tuple[str, ...]
    folder: Path
    variables: dict[str, str]
    scripts: tuple[Path, ...]
    """The files that it runs: programs given by path, and interpreters' scripts."""
    words: tuple[str, ...]
    """Its resolved words if it is one plain command, else its whole line. Equal words run once."""
    is_single: bool
    """It is one command, redirections aside."""
    direct: tuple[str, ...] = ()
    """Words to try first, with no shell, when the shell would do nothing but start the script."""
    namesakes: tuple[Path, ...] = ()
    """The project's files with the name of a module that a user's hook runs. It does not get them."""
    lookups: tuple[tuple[Path, bool], ...] = ()
    """Each place beside the hook file that was tried, and whether a file was there."""

    @property
    def line(self) -> str:
        """What it runs, as a shell line."""
        import shlex

        return self.argv[-1] if self.argv[1:3] == ("--norc", "-c") else shlex.join(self.argv)


@dataclass(frozen=True, slots=True, kw_only=True)
class Hook:
    """One entry of a hook file, as Matcha reads it."""

    id: str = ""
    origin: Origin
    entry: Entry
    event: str
    """Matcha's name for the event; as written, if Matcha has no such event."""
    native_event: str
    """The name that its own tool has for the event."""
    triggers: tuple[EventName, ...] = ()
    matcher: str = ""
    match_style: MatchStyle = MatchStyle.LIST_OR_REGEX
    type: str = "command"
    state: State = State.ACTIVE
    state_reason: str = ""

    name: str = ""
    description: str = ""
    enabled: bool = True
    """The file's default; `state` says whether it runs."""
    status_message: str = ""
    timeout: float = 60
    """Seconds, whatever unit its file uses."""
    condition: str = ""
    """Its `if` rule."""
    on_failure: OnFailure = "continue"
    agents: list[str] | None = None
    paths: list[str] | None = None
    watch_only: bool = False
    examples: Any = None
    """As written. A faulty example is the workbench's to report, and must not disarm its hook."""

    command: str = ""
    function: str = ""
    """A Python hook's `script.py:name`."""
    args: list[str] | None = None
    env: dict[str, str] = field(default_factory=dict, repr=False)
    is_async: bool = False
    url: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    allowed_env_vars: list[str] = field(default_factory=list)
    prompt: str = ""
    model: str = ""
    server: str = ""
    tool: str = ""
    input: Json = field(default_factory=dict, repr=False)
    reason: str = ""
    halt: bool = False
    message: str = ""

    loop_limit: int | None = None
    """How often this stop hook may continue one turn, where its own tool has such a limit."""
    sequential: bool = False
    """When it is selected, its dialect's hooks run one after another."""
    goes_first: bool = False
    """Its own tool has an earlier event for it, so it ends before the event's other hooks start."""
    may_wake: bool = False
    """It is async, and may start a turn with what it finds."""
    is_permission_rule: bool = False
    """It only restricts, so it needs no trust and no off switch reaches it."""
    is_connection: bool = False
    """`matcha hooks connect` wrote it, to call Matcha from the tool whose file this is."""
    switch_keys: tuple[str, ...] = ()
    """The names by which its own tool's settings can switch it off."""
    launch: Launch | None = None

    @property
    def source(self) -> Path:
        return self.origin.path

    @property
    def scope(self) -> Scope:
        return self.origin.scope

    @property
    def dialect(self) -> str:
        return self.origin.dialect

    @property
    def is_own(self) -> bool:
        return self.origin.dialect == OWN_DIALECT

    @property
    def runs(self) -> bool:
        """A duplicate still runs whenever the hook that it repeats does not."""
        return self.state in (State.ACTIVE, State.DUPLICATE)

    @property
    def gets_payload(self) -> bool:
        """Whether a program, server or model is handed the event. The other types act by their fields."""
        return self.type not in ("block", "ask", "inject_context", "notify")

    @property
    def in_background(self) -> bool:
        return self.is_async or self.type == "notify"

    @property
    def action(self) -> Json:
        """The handler's fields, as in its file."""
        written = self.entry.handler if isinstance(self.entry.handler, dict) else {}
        return {"type": self.type} | {key: value for key, value in written.items() if key != "matcher"}

    @property
    def summary(self) -> str:
        """What it does, with no secrets: its command, address, prompt or text."""
        if self.tool:
            return f"{self.server} {self.tool}"
        if self.args:
            import shlex

            return shlex.join([self.command, *self.args])
        action = self.function or self.command or mask_url(self.url)
        return action or self.prompt or self.reason or self.message or self.type

    @property
    def label(self) -> str:
        return one_line(self.status_message or self.name or self.summary, 200)

    def to_json(self) -> Json:
        return {
            "id": self.id,
            "name": self.name or None,
            "event": self.event,
            "native_event": self.native_event,
            "matcher": self.matcher or None,
            "type": self.type,
            "command": self.command or None,
            "args": self.args,
            "if": self.condition or None,
            "label": self.label,
            "timeout": self.timeout,
            "owner": self.origin.owner or None,
            "agents": self.agents,
            "source": str(self.source),
            "place": self.entry.place,
            "scope": "managed" if self.origin.managed else self.scope,
            "plugin": str(self.origin.plugin) if self.origin.plugin else None,
            "dialect": self.dialect,
            "state": self.state.value,
            "reason": self.state_reason or None,
        }


def permission_rule(entry: Entry, origin: Origin, *, label: str, reason: str, rule: str = "") -> Hook:
    """A setting that only restricts, as the `block` or `ask` hook that it amounts to."""
    event = EventName(entry.event)
    return Hook(
        origin=origin,
        entry=entry,
        event=event.value,
        native_event=event.value,
        triggers=(event,),
        type=entry.handler["type"],
        condition=rule,
        status_message=label,
        reason=reason,
        is_permission_rule=True,
    )
