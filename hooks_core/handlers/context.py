"""What a handler is given, and what it gives back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

from hooks_core.domain.verdict import Answer, Output
from hooks_core.support.places import Places

NO_OUTPUT = Output(exit_code=None)
AskModel = Callable[[str, str | None], Awaitable[str]]
"""The host's model, for `prompt` hooks: (prompt, model name or None) to the reply's text."""


@dataclass(slots=True)
class RunContext:
    places: Places
    ask_model: AskModel | None = None
    env_file: Path | None = None
    """CLAUDE_ENV_FILE, once a SessionStart hook has been given one. Tool shells source it."""
    session_env: dict[str, dict[str, str]] = field(default_factory=dict)
    """By dialect, the variables that its start hooks asked for."""


@dataclass(frozen=True, slots=True)
class Handled:
    answer: Answer
    output: Output = NO_OUTPUT


def failed(why: str, output: Output = NO_OUTPUT) -> Handled:
    return Handled(Answer(failure=why), output)
