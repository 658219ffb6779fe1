"""Commands about the chat itself."""

import time

from hooks_core.support.errors import MatchaError
from hooks_core.support.text import count
from matcha_tui.agent.facts import Ending
from matcha_tui.agent.session.session import Session
from matcha_tui.commands.base import Frontend
from matcha_tui.commands.columns import columns


async def clear(session: Session, frontend: Frontend, text: str) -> None:
    await session.clear()


async def compact(session: Session, frontend: Frontend, text: str) -> Ending:
    return await session.compact(text)


async def resume(session: Session, frontend: Frontend, text: str) -> None:
    if text:
        await session.resume(text)
    elif not await frontend.show("chats"):
        rows = [
            (
                chat.id,
                time.strftime("%Y-%m-%d %H:%M", time.localtime(chat.updated_at)),
                count(chat.messages, "message"),
                chat.title,
            )
            for chat in session.chats()
        ]
        frontend.say(columns(rows) or "This project has no earlier chat.")


async def copy(session: Session, frontend: Frontend, text: str) -> None:
    if not session.last_reply:
        raise MatchaError("There is no reply to copy yet.")
    if not await frontend.show("copy"):
        frontend.say(session.last_reply)


async def quit(session: Session, frontend: Frontend, text: str) -> None:
    if not await frontend.show("quit"):
        frontend.say("/quit closes Matcha's terminal app, and does nothing here.")
