"""Matcha's hook engine as a library. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hooks_core.domain.bus import Subscription
    from hooks_core.domain.events import Agent, Chat, Event, EventName, ToolCall, ToolResult
    from hooks_core.domain.facts import HookFinished, HooksChanged, HookStarted, Notice
    from hooks_core.domain.hook import Hook, Problem, State
    from hooks_core.domain.python_hook import HookAnswer, HookPayload
    from hooks_core.domain.questions import Approver, Question
    from hooks_core.domain.runs import HookRun, Outcome
    from hooks_core.domain.verdict import Decision, Verdict
    from hooks_core.facade import Hooks
    from hooks_core.rules.shell_commands import ShellCommand, shell_commands
    from hooks_core.support.errors import HookConflictError, HookError, HookNotFoundError, InvalidHookError

__all__ = [
    "Agent",
    "Approver",
    "Chat",
    "Decision",
    "Event",
    "EventName",
    "Hook",
    "HookAnswer",
    "HookConflictError",
    "HookError",
    "HookFinished",
    "HookNotFoundError",
    "HookPayload",
    "HookRun",
    "HookStarted",
    "Hooks",
    "HooksChanged",
    "InvalidHookError",
    "Notice",
    "Outcome",
    "Problem",
    "Question",
    "ShellCommand",
    "State",
    "Subscription",
    "ToolCall",
    "ToolResult",
    "Verdict",
    "shell_commands",
]

# Lightest first. They load on first use, so that importing one submodule does not import the engine.
_DOMAIN = ("events", "runs", "verdict", "facts", "questions", "hook", "bus")
_MODULES = (
    "domain.python_hook",
    "support.errors",
    "rules.shell_commands",
    *(f"domain.{name}" for name in _DOMAIN),
    "facade",
)


if not TYPE_CHECKING:  # or type checkers would accept any name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return __all__
