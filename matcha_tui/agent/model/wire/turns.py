"""A history as the turns that providers take: the model's, and all that lies between two of them."""

import hashlib
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import field, replace
from typing import Generic, TypeVar

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern
from matcha_tui.agent.model.interface import REMINDER_TAG, Message, Reply, ToolReturn, UserText
from matcha_tui.agent.model.traits import Traits
from matcha_tui.agent.model.wire.exchange import ProviderError

T = TypeVar("T")
BRIDGE = "I have the results."
"""What the assistant is made to say where a strict server wants no user message after a tool's result."""
_REFUSED_ROLES = (
    r"alternat(?!ive)|(unexpected|expected last) role|\brole.{0,40}(after|follow|order)|(message|role) order"
    r"|(consecutive|successive).{0,20}(user|messages|roles)|user.{0,40}(follow|after).{0,20}tool"
    r"|same turn|in a row|interleave\b"
    r"|(order|sequence) of (the )?(messages|roles)|followed by an? .?assistant"
)
_CHATS_KEPT = 16
_SAFE_ID = lazy_pattern(r"[A-Za-z0-9_-]{1,40}")
_NOT_IN_A_NAME = lazy_pattern(r"[^A-Za-z0-9_-]")
_SHORT_ID = lazy_pattern(r"[A-Za-z0-9]{9}")


class CallIds:
    """The ids that one chat's calls have on the wire: unique, and of a form that the server takes."""

    def __init__(self) -> None:
        self._used: set[str] = set()
        self._latest: dict[str, str] = {}

    def assign(self, id: str, received: object = None, *, short: bool = False) -> str:
        """`received` is the id that this very server gave the call, if it made it."""
        wanted = received if isinstance(received, str) and received else id
        fits = wanted is received or (_SHORT_ID if short else _SAFE_ID).fullmatch(wanted)
        while not fits or wanted in self._used:
            seed = f"{wanted}{len(self._used)}".encode(errors="replace")
            wanted, fits = hashlib.sha256(seed).hexdigest()[:9], True
        self._used.add(wanted)
        self._latest[id] = wanted
        return wanted

    def answering(self, result: ToolReturn) -> ToolReturn:
        id, name = self._latest.get(result.call_id, result.call_id), wire_name(result.name)
        return (
            result if (id, name) == (result.call_id, result.name) else replace(result, call_id=id, name=name)
        )


def wire_name(name: str) -> str:
    """A model can call any name, but one that no tool could have makes providers refuse the whole history."""
    return _NOT_IN_A_NAME.sub("_", name)[:64] or "unnamed"


@lazy_dataclass()
class _Converted(Generic[T]):
    source: list[Message] = field(default_factory=list)
    """Up to and including a reply, since what follows the last one can still grow."""
    turns: list[T] = field(default_factory=list)
    ids: CallIds = field(default_factory=CallIds)


class Histories(Generic[T]):
    """Converts each turn once. It keeps a few chats, since sub-agents and prompt hooks share the model."""

    def __init__(
        self,
        model_turn: Callable[[Reply, CallIds], list[T]],
        user_turn: Callable[[list[ToolReturn], list[UserText], bool], list[T]],
    ) -> None:
        self._model_turn, self._user_turn = model_turn, user_turn
        self._chats: deque[_Converted[T]] = deque(maxlen=_CHATS_KEPT)

    def forget(self) -> None:
        self._chats.clear()

    def convert(self, history: Sequence[Message]) -> list[T]:
        messages = list(history)
        chat = next((chat for chat in self._chats if chat.source == messages[: len(chat.source)]), None)
        if chat:
            self._chats.remove(chat)
        chat = chat or _Converted()
        for end, message in enumerate(messages[len(chat.source) :], len(chat.source)):
            if isinstance(message, Reply) and (message.text.strip() or message.calls):  # or it is refused
                chat.turns += self._between(messages[len(chat.source) : end], chat.ids, is_last=False)
                chat.turns += self._model_turn(message, chat.ids)
                chat.source += messages[len(chat.source) : end + 1]
        if chat.source:
            self._chats.appendleft(chat)
        return chat.turns + self._between(messages[len(chat.source) :], chat.ids, is_last=True)

    def _between(self, messages: list[Message], ids: CallIds, *, is_last: bool) -> list[T]:
        filled = [m if m.text.strip() else replace(m, text="(empty)") for m in messages]
        results = [ids.answering(message) for message in filled if isinstance(message, ToolReturn)]
        texts = [message for message in filled if isinstance(message, UserText)]
        return self._user_turn(results, texts, is_last) if results or texts else []


def stricter(traits: Traits, error: ProviderError) -> Traits:
    """With what a refusal says of the histories that the server takes."""
    return replace(
        traits,
        strict_roles=traits.strict_roles or error.says(_REFUSED_ROLES),
        short_ids=traits.short_ids or error.says(r"call.ids?\b.{0,300}(length (of )?9|9 char)"),
    )


def with_images_after(
    results: list[ToolReturn], texts: list[UserText]
) -> tuple[list[ToolReturn], list[UserText]]:
    """For a format whose results hold only text."""
    moved = [UserText(f"From the result of {r.name} ({r.call_id}):", r.images) for r in results if r.images]
    return [replace(r, images=()) if r.images else r for r in results], [*moved, *texts]


def in_strict_order(
    results: list[ToolReturn], texts: list[UserText]
) -> tuple[list[ToolReturn], list[UserText]]:
    """At most one user message. Reminders that follow results go into the last of them."""
    if not texts:
        return results, texts
    images = tuple(image for message in texts for image in message.images)
    text = "\n\n".join(message.text for message in texts)
    if results and not images and all(message.text.startswith(REMINDER_TAG) for message in texts):
        return [*results[:-1], replace(results[-1], text=f"{results[-1].text}\n\n{text}")], []
    return results, [UserText(text, images)]
