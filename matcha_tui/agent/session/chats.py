"""Which chat a session is in: opening the first, and leaving one for another."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from hooks_core.domain.events import Agent, EventName
from hooks_core.domain.facts import Notice
from hooks_core.records.transcript import stored_chats
from hooks_core.support.errors import MatchaError
from matcha_tui.agent.chat.stored import OpenedChat, new_chat, resumed_chat
from matcha_tui.agent.facts import ChatOpened, StatusChanged
from matcha_tui.agent.loop.actor import Actor, SessionState
from matcha_tui.agent.loop.request.instruction_files import instruction_notices
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.turns import MainAgent


class CurrentChat:
    def __init__(self, state: SessionState, options: Options, steer: Callable[[], Awaitable[bool]]) -> None:
        self.agent: MainAgent | None = None
        """None until the first chat is opened."""
        self._state, self._options, self._steer = state, options, steer
        self._bus, self._places = state.hooks.bus, options.places

    def open_first(self, warnings: Sequence[str]) -> MainAgent:
        """The chat that the options name. If it cannot be opened, a person gets a new one."""
        notices, wanted = [Notice(text, "warning") for text in warnings], self._options.resume
        if self._options.continue_last:
            wanted = next((chat.id for chat in stored_chats(self._places)), None)
            notices += [] if wanted else [Notice("This project has no earlier chat, so this is a new one.")]
        try:
            chat = resumed_chat(self._bus, self._places, wanted) if wanted else None
        except MatchaError as error:
            if not self._options.interactive:
                raise
            chat = None
            notices.append(Notice(str(error), "error"))
        agent = self._enter(chat or new_chat(self._bus, self._places), "resume" if chat else "startup")
        for notice in notices:
            self._bus.publish(notice)
        return agent

    async def switch(self, chat: OpenedChat, why: str) -> MainAgent:
        try:
            await self.end(why)
        finally:
            self.close()
            agent = self._enter(chat, why)
        return agent

    async def reopen(self, id: str) -> None:
        """Read the chat from its transcript again, as a resumed one is."""
        await self.end("resume")
        self.close()
        chat = resumed_chat(self._bus, self._places, id)
        # An editor would show the past a second time.
        self._enter(chat if self._options.interactive else replace(chat, past=()), "resume")

    async def end(self, reason: str) -> None:
        """Fire SessionEnd, if it is owed."""
        if self.agent and self.agent.has_started:
            self.agent.has_started = False
            await self.agent.actor.fire(EventName.SESSION_END, subject=reason, prompt="")

    def close(self) -> None:
        if self.agent:
            self.agent.close()

    def _enter(self, chat: OpenedChat, source: str) -> MainAgent:
        state, conversation = self._state, chat.conversation
        state.approvals.clear()
        state.budget.earlier_cost = conversation.history.cost or 0
        named = Agent(name=self._options.agent) if self._options.agent else Agent()
        actor = Actor(state, conversation, named, last_reply=chat.last_reply)
        self.agent = MainAgent(actor, source, self._steer, "" if self.agent else self._options.setup)
        notices = (*chat.notices, *instruction_notices(actor))
        for fact in (ChatOpened(conversation.session_id, chat.past), *notices, StatusChanged()):
            self._bus.publish(fact)
        return self.agent
