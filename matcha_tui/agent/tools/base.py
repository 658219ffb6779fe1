"""What every tool is."""

import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import field
from enum import Enum, auto

from hooks_core.domain.events import Agent, Chat, McpTool, ToolCall, ToolResult
from hooks_core.domain.questions import Question, Section
from hooks_core.domain.tools import input_error
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json
from matcha_tui.agent.model.interface import ToolSpec
from matcha_tui.agent.tools.seen import SeenFiles


class Effect(Enum):
    """What a tool can do, which decides when it needs a card."""

    NONE = auto()
    READ = auto()
    FETCH = auto()
    """Changes nothing here, but its address can carry data away."""
    EDIT = auto()
    RUN = auto()
    """A shell command, an MCP call, or a hook under test."""
    HOOKS = auto()
    """Changes hooks. It shows its own card, which only a person can answer."""


class ToolError(MatchaError):
    """The call cannot be done; the message goes to the model."""


@lazy_dataclass(frozen=True, kw_only=True)
class ToolContext:
    places: Places
    chat: Chat
    agent: Agent
    ask: Callable[[Question], Awaitable[str]]
    on_output: Callable[[str], None]
    """Takes a running command's output as it comes. No piece may end inside an API key."""
    on_interrupt: Callable[[str], None] = lambda _: None
    """Takes what a call that is being cancelled has to show."""
    seen: SeenFiles = field(default_factory=SeenFiles)


class Tool(ABC):
    spec: ToolSpec
    effect: Effect
    mcp: McpTool | None = None
    concurrent = False
    """It may run beside its neighbours in a reply, as every tool that only reads does."""

    def input_error(self, input: Json) -> str:
        """Why `input` does not fit the arguments; empty if it does. Rewrites are held to this too."""
        return input_error(ToolCall(self.spec.name, input))

    def with_full_names(self, input: Json) -> Json:
        """`input` with what it names spelled one way, so that a short name cannot slip past a guard."""
        return input

    def needs_approval(self, call: ToolCall) -> bool:
        """Whether this call needs a card although the tool's effect needs none."""
        return False

    def preview(self, call: ToolCall, context: ToolContext) -> tuple[Section, ...]:
        """What an approval card shows. Raises ToolError if the call is bound to fail."""
        return (Section("Input", json.dumps(call.input, indent=2, ensure_ascii=False), "json"),)

    @abstractmethod
    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        """Do it. Paths in the input are absolute. May raise ToolError; must end at once if cancelled."""
