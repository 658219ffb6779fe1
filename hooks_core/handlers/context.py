"""What a handler is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Hashable
from dataclasses import field
from pathlib import Path
from typing import Protocol

from hooks_core.domain.verdict import Answer, Output
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json

RUNNING_HOOKS = "MATCHA_RUNNING_HOOKS"
"""The ids of the hooks that this process runs under, so that one which starts Matcha cannot loop."""
NO_OUTPUT = Output(exit_code=None)
AskModel = Callable[[str, str | None], Awaitable[str]]
"""The host's model, for `prompt` hooks: (prompt, model name or None) to the reply's text."""


class HookHost(Protocol):
    """What a chat lends to `agent` and `mcp_tool` hooks. An error that it raises is the hook's failure."""

    async def run_agent(self, request: str, model: str, label: str) -> str:
        """Let a model with tools work on the request; returns its answer."""

    async def call_mcp(self, server: str, tool: str, arguments: Json) -> Json:
        """The tool's result object."""


class Closable(Protocol):
    async def aclose(self) -> None: ...


@lazy_dataclass()
class RunContext:
    places: Places
    ask_model: AskModel | None = None
    host: HookHost | None = None
    env_file: Path | None = None
    """CLAUDE_ENV_FILE, once a SessionStart hook has been given one. Tool shells source it."""
    session_env: dict[str, dict[str, str]] = field(default_factory=dict)
    """By dialect, the variables that its start hooks asked for."""
    workers: dict[Hashable, Closable] = field(default_factory=dict)
    """The Python hooks' processes, which the engine ends when it closes."""


@lazy_dataclass(frozen=True)
class Handled:
    answer: Answer
    output: Output = NO_OUTPUT


def failed(why: str, output: Output = NO_OUTPUT) -> Handled:
    return Handled(Answer(failure=why), output)
