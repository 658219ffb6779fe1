"""Questions that only a person can answer."""

from dataclasses import dataclass
from typing import Literal, Protocol

from hooks_core.support.lazy_dataclass import lazy_dataclass


@lazy_dataclass(frozen=True)
class Choice:
    id: str
    label: str
    key: str
    """The letter that picks it."""
    lasting: bool = False
    """It holds beyond this one time."""


ALLOW = Choice("allow", "Allow", "y")
ALLOW_FOR_CHAT = Choice("allow_for_chat", "Allow for this chat", "a", lasting=True)
REFUSE = Choice("refuse", "Refuse", "n")


@lazy_dataclass(frozen=True)
class Section:
    label: str
    """Shown with a colon after it, such as "Before"; may be empty."""
    text: str
    style: Literal["text", "shell", "json", "diff", "markdown", "warning"] = "text"
    file_name: str = ""
    """Of the file that a diff is of, which tells its language."""


@dataclass(frozen=True, slots=True)
class Question:
    """What a card shows, and the choices that it offers."""

    kind: Literal["tool", "ask", "hook_change", "guard", "trust", "mode", "plan", "question"]
    """Enter alone never answers a `trust` or `mode` question."""
    title: str
    sections: tuple[Section, ...] = ()
    choices: tuple[Choice, ...] = (ALLOW, REFUSE)
    """REFUSE's id is always among them, last; it is also what Esc, or having nobody to ask, means."""
    call_id: str = ""
    """The tool call that it is about, if any."""
    multiple: bool = False
    """Several choices may be made. The answer is their ids, joined by commas."""


class RefusalWithReason(str):
    """An answer that equals REFUSE's id, and carries what the person typed."""

    reason: str

    def __new__(cls, reason: str) -> "RefusalWithReason":
        refusal = super().__new__(cls, REFUSE.id)
        refusal.reason = reason
        return refusal


def reason_of(answer: str) -> str:
    return answer.reason if isinstance(answer, RefusalWithReason) else ""


class Approver(Protocol):
    async def ask(self, question: Question) -> str:
        """The id of the choice that the person made. Cancelling withdraws the question."""


class Nobody:
    """The approver of a program with no person at it."""

    async def ask(self, question: Question) -> str:
        return REFUSE.id
