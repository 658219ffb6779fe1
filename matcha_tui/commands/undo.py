"""Commands that show what a chat did to the files, and put it back."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING

from hooks_core.domain.questions import Section
from hooks_core.support.text import one_line
from matcha_tui.agent.facts import Ending, PromptReturned
from matcha_tui.agent.session.session import Session
from matcha_tui.commands.base import Frontend, SlashCommand, UsageError
from matcha_tui.commands.columns import columns

if TYPE_CHECKING:
    from matcha_tui.agent.session.undo import Scope, Undo, UndoOutcome

_SCOPES: dict[str, "Scope"] = {"files": "files", "chat": "chat", "both": "both"}


def _undo_of(session: Session) -> "Undo":
    from matcha_tui.agent.session.undo import Undo

    return Undo(session.open().actor)


async def _put_back(
    session: Session,
    say: Callable[[str], None],
    typed: str,
    work: Callable[["Undo"], Awaitable["UndoOutcome"]],
) -> Ending:
    async def run() -> Ending:
        outcome = await work(_undo_of(session))
        if outcome.chat_moved:
            await session.reopen()
        say(outcome.text)
        if outcome.prompt and session.options.interactive:
            session.bus.publish(PromptReturned(outcome.prompt))
        return Ending.FINISHED

    return await session.between_turns(run, typed)


def _read_words(text: str, usage: str) -> tuple[int | None, "Scope | None", bool]:
    """A message's number, what to put back, and whether to overwrite later edits."""
    words = text.lower().split()
    numbers = [int(word) for word in words if word.isdecimal() and len(word) < 10]
    scopes = [_SCOPES[word] for word in words if word in _SCOPES]
    if len(numbers[:1]) + len(scopes[:1]) + ("force" in words) != len(words):
        raise UsageError(f"Usage: {usage}")
    return next(iter(numbers), None), next(iter(scopes), None), "force" in words


async def changes(session: Session, *, whole_chat: bool) -> list[Section]:
    """What the last turn that changed files did, or all of them. Raises MatchaError."""
    undo = _undo_of(session)
    if session.busy:
        return [Section("", "A turn is running. /diff shows its changes once it has ended.")]
    return await undo.diff(whole_chat=whole_chat) or [Section("", f"No file has changed. {undo.limits}")]


async def messages(session: Session) -> list[str]:
    return [message.text for message in (await _undo_of(session).timeline()).messages]


def _plain(sections: Iterable[Section]) -> str:
    return "\n".join(f"{each.label}: {each.text}" if each.label else each.text for each in sections)


async def diff(session: Session, frontend: Frontend, text: str) -> None:
    if text.lower() not in ("", "turn", "chat"):
        raise UsageError("Usage: /diff [turn|chat]")
    whole_chat = text.lower() == "chat"
    if not await frontend.show("chat_diff" if whole_chat else "turn_diff"):
        frontend.say(_plain(await changes(session, whole_chat=whole_chat)))


async def undo(session: Session, frontend: Frontend, text: str) -> Ending:
    usage = "/undo [files|chat|both] [force]"
    number, scope, force = _read_words(text, usage)
    if number is not None:
        raise UsageError(f"Usage: {usage}. To go back further, use /rewind.")
    if scope in ("chat", "both"):
        return await go_back(session, frontend.say, None, scope, force=force)
    return await _put_back(
        session, frontend.say, "/undo" + " force" * force, lambda undo: undo.undo(force=force)
    )


async def go_back(
    session: Session, say: Callable[[str], None], number: int | None, scope: "Scope", *, force: bool = False
) -> Ending:
    typed = (f"/rewind {number} {scope}" if number else f"/undo {scope}") + " force" * force
    return await _put_back(session, say, typed, lambda undo: undo.rewind(number, scope, force=force))


async def rewind(session: Session, frontend: Frontend, text: str) -> Ending | None:
    number, scope, force = _read_words(text, "/rewind [N] [files|chat|both] [force]")
    if text:
        return await go_back(session, frontend.say, number, scope or "both", force=force)
    if not await frontend.show("rewind"):
        rows = [(str(number), one_line(sent)) for number, sent in enumerate(await messages(session), 1)]
        frontend.say(f"{columns(rows)}\n/rewind N goes back to before one." if rows else "No message yet.")
    return None


async def redo(session: Session, frontend: Frontend, text: str) -> Ending:
    return await _put_back(session, frontend.say, "/redo", lambda undo: undo.redo())


UNDO_COMMANDS = (
    SlashCommand("diff", "Show what the last turn, or the chat, changed", diff, "[turn|chat]"),
    SlashCommand("undo", "Put back the files that the last turn changed", undo, "[files|chat|both]"),
    SlashCommand("rewind", "Put back files and chat to before a message", rewind, "[N] [files|chat]"),
    SlashCommand("redo", "Take back the last /undo or /rewind", redo),
)
