"""A command, skill or agent, as its file defines it."""

from dataclasses import field
from pathlib import Path
from typing import Literal

from hooks_core.domain.hook import Scope, State
from hooks_core.domain.plugin import Plugin
from hooks_core.support.lazy_dataclass import lazy_dataclass

DefinitionKind = Literal["command", "skill", "agent"]
EFFORTS = ("low", "medium", "high", "xhigh", "max")


@lazy_dataclass(kw_only=True)  # not frozen, which would make hundreds of them slow to build
class Definition:
    kind: DefinitionKind
    name: str
    """Such as `ship`, `git:sync` or `kit:lint`."""
    path: Path
    scope: Scope
    dialect: str
    folder: Path
    """The folder that a project file belongs to, else the project root."""
    plugin: Plugin | None = field(default=None, repr=False)
    state: State = State.ACTIVE
    """Active, duplicate or invalid. Text needs no trust: see `Catalog.why_limited` for what does."""
    state_reason: str = ""
    faults: tuple[str, ...] = ()
    """What is wrong in a file that loads all the same."""
    ignored: tuple[str, ...] = ()
    """A sentence for each setting that Matcha does not act on."""

    alias: str = ""
    description: str = ""
    body: str = field(default="", repr=False)
    argument_hint: str = ""
    argument_names: tuple[str, ...] = ()
    for_user: bool = True
    for_model: bool = True
    paths: tuple[str, ...] = ()
    """The model hears of it once it has touched a file that fits one of these."""
    forks_to: str = ""
    """The agent that gets the body as its task, if the chat itself does not."""
    has_hooks: bool = False
    model: str = ""
    effort: str = ""
    allowed_tools: tuple[str, ...] = ()
    denied_tools: tuple[str, ...] = ()
    """Tools, or rules for some of their calls."""

    tools: tuple[str, ...] | None = None
    """An agent's. None means all."""
    skills: tuple[str, ...] = ()
    max_turns: int | None = None
    read_only: bool = False

    @property
    def is_active(self) -> bool:
        return self.state is State.ACTIVE

    @property
    def limits(self) -> tuple[object, ...]:
        """Empty if it leaves every tool."""
        has_any = self.tools is not None or self.denied_tools or self.read_only
        return (self.tools, self.denied_tools, self.read_only) if has_any else ()

    @property
    def key(self) -> str:
        """Commands and skills share their names. Its hooks run while this is in `Chat.in_use`."""
        return f"{'agent' if self.kind == 'agent' else 'skill'} {self.name}"

    @property
    def title(self) -> str:
        return f"agent {self.name}" if self.kind == "agent" else f"{self.kind} /{self.name}"
