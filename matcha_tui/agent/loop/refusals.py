"""A person's refusal of one call holds for the rest of that reply, and may carry a reason."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager

from hooks_core.domain.questions import REFUSE, Approver, Question, reason_of
from hooks_core.support.lazy_dataclass import lazy_dataclass


@lazy_dataclass()
class Refusal:
    call_id: str = ""
    """Empty while no call of the reply has been refused."""
    reason: str = ""


class Refusals:
    """An approver that watches another's answers."""

    def __init__(
        self, approver: Approver, admit: Callable[[str], Awaitable[bool]], *, unattended: bool
    ) -> None:
        """`admit` says whether words that were typed at a card may go to the model."""
        self.unattended = unattended
        """Nobody is there, so a refusal is no one's opinion of the other calls."""
        self._approver, self._admit = approver, admit
        self._one_at_a_time = asyncio.Lock()
        self._by_call: dict[str, Refusal] = {}

    @contextmanager
    def one_reply(self, call_ids: Iterable[str]) -> Iterator[None]:
        self._by_call |= dict.fromkeys(call_ids, refusal := Refusal())
        try:
            yield
        finally:
            self._by_call = {id: other for id, other in self._by_call.items() if other is not refusal}

    def refusal_beside(self, call_id: str) -> Refusal | None:
        """The refusal in this call's reply, if there was one."""
        refusal = self._by_call.get(call_id)
        return refusal if refusal and refusal.call_id else None

    async def ask(self, question: Question) -> str:
        async with self._one_at_a_time:
            if self.refusal_beside(question.call_id):
                return REFUSE.id
            answer = await self._approver.ask(question)
            is_refusal = answer == REFUSE.id and question.kind != "question" and not self.unattended
            refusal = self._by_call.get(question.call_id) if is_refusal else None
            if refusal:
                refusal.call_id = question.call_id
        # Outside the lock, since a hook may ask in its turn.
        if (words := reason_of(answer)) and not await self._admit(words):
            return REFUSE.id
        if refusal:
            refusal.reason = words
        return answer
