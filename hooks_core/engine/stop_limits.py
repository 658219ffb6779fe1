"""What the engine remembers within a turn: its changed files, and how often stop hooks have continued it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import field, replace
from pathlib import Path

from hooks_core.domain.events import STOP_EVENTS, Event, EventName
from hooks_core.domain.hook import Hook
from hooks_core.sources.settings import HookSettings
from hooks_core.support.lazy_dataclass import lazy_dataclass

_BEGINNINGS = (EventName.USER_PROMPT_SUBMIT, EventName.SUBAGENT_START)


@lazy_dataclass()
class TurnState:
    changed_files: dict[Path, None] = field(default_factory=dict)
    continuations: int = 0
    own_continuations: int = 0
    foreign_continuations: int = 0
    foreign_in_a_row: int = 0
    """Since the last tool call."""
    last_blockers: frozenset[str] = frozenset()

    def may_continue(self, hook: Hook, settings: HookSettings) -> bool:
        if hook.is_own:
            return self.own_continuations < settings.max_continuations
        if self.foreign_continuations >= settings.max_foreign_continuations:
            return False
        return self.foreign_in_a_row < settings.max_continuations or self.continuations < (
            hook.loop_limit or 0
        )

    def continued_by(self, blockers: Sequence[Hook]) -> None:
        foreign = any(not hook.is_own for hook in blockers)
        self.continuations += 1
        self.own_continuations += any(hook.is_own for hook in blockers)
        self.foreign_continuations += foreign
        self.foreign_in_a_row += foreign
        self.last_blockers = frozenset(hook.id for hook in blockers)


class StopLimits:
    """One turn for each chat, and one for each running sub-agent."""

    def __init__(self) -> None:
        self._turns: dict[tuple[str, str], TurnState] = defaultdict(TurnState)

    def of(self, event: Event) -> TurnState:
        return self._turns[event.chat.session_id, event.agent.id]

    def end(self, event: Event) -> None:
        self._turns.pop((event.chat.session_id, event.agent.id), None)

    def observe(self, event: Event) -> Event:
        """Take note of the event, and return it with what its turn knows filled in."""
        if event.name in _BEGINNINGS:
            self.end(event)
        elif event.name is EventName.PRE_TOOL_USE:
            self.of(event).foreign_in_a_row = 0
        if event.changed_files:
            # What a sub-agent changes, its parent's turn has changed too.
            for turn in (self.of(event), self._turns[event.chat.session_id, ""]):
                turn.changed_files |= dict.fromkeys(event.changed_files)
        if event.name in STOP_EVENTS:
            turn = self.of(event)
            continuations = turn.continuations or event.continuations
            return replace(event, changed_files=tuple(turn.changed_files), continuations=continuations)
        return event
