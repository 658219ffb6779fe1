"""What stops a model that would go on: the limits of a run, and repeating a call that fails."""

import json
from collections import Counter

from hooks_core.domain.events import ToolCall
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import count
from matcha_tui.agent.model.interface import Usage

TOLD_AT = 3
STOPPED_AT = 6


class LimitError(MatchaError):
    """It ends the turn, or a sub-agent's task."""


@lazy_dataclass()
class Budget:
    """What this run of Matcha has used, sub-agents included, and what it may use."""

    max_turns: int | None = None
    max_cost: float | None = None
    turns: int = 0
    """Replies in the chat itself."""
    input_tokens: int = 0
    output_tokens: int = 0
    earlier_cost: float = 0
    """What a resumed chat had cost before."""
    is_priced: bool = True

    def add(self, usage: Usage, *, is_turn: bool) -> None:
        self.turns += is_turn
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        self.is_priced &= usage.cost is not None

    def check(self, turns: int, chat_cost: float | None) -> None:
        """Before each request. Raises LimitError."""
        if self.max_turns and turns >= self.max_turns:
            raise LimitError(f"Stopped after {count(turns, 'turn')}, the limit that --max-turns set.")
        if self.max_cost and not self.is_priced:
            raise LimitError("Stopped, because --max-cost cannot be kept: the model's price is not known.")
        if self.max_cost and (cost := (chat_cost or 0) - self.earlier_cost) >= self.max_cost:
            raise LimitError(f"Stopped at ${cost:.4g}: the limit that --max-cost set is ${self.max_cost:g}.")


class Repeats:
    """Each call's failures since anything new was done: a test may fail after each of many edits."""

    def __init__(self) -> None:
        self._failures: Counter[tuple[str, int]] = Counter()
        self._done: set[tuple[str, int]] = set()
        self._told: set[tuple[str, int]] = set()

    def note(self, call: ToolCall, *, failed: bool, changes_things: bool) -> None:
        arguments = {key: value for key, value in call.input.items() if key != "description"}
        key = (call.name, hash(json.dumps(arguments, sort_keys=True)))
        if failed:
            self._failures[key] += 1
        elif changes_things and key not in self._done:
            self._done.add(key)
            self.forget()
        else:
            self._failures.pop(key, None)
            self._told.discard(key)

    def forget(self) -> None:
        self._failures.clear()
        self._told.clear()

    def check(self) -> list[str]:
        """Warnings for the model. Raises LimitError if it has had one and gone on."""
        warnings = []
        for key, times in self._failures.items():
            said = f"the same {key[0]} call has failed or been refused {times} times"
            if times >= STOPPED_AT and key in self._told:
                raise LimitError(f"Stopped, because {said}, with nothing changed in between.")
            if times >= TOLD_AT and key not in self._told:
                self._told.add(key)
                warnings.append(
                    f"You are repeating yourself: {said}. Change your approach, or tell the user what is in "
                    "the way. If you go on repeating it, the turn will be stopped."
                )
        return warnings
