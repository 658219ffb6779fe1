"""The turn loop: ask the model, run its calls, and go on until it stops and the stop hooks agree."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from hooks_core.domain.events import EventName
from hooks_core.domain.facts import Notice
from hooks_core.domain.verdict import Decision
from hooks_core.support.masking import redact
from matcha_tui.agent.chat.streaming import ReplyStream
from matcha_tui.agent.facts import Ending, StatusChanged
from matcha_tui.agent.loop.actor import Actor, blocked_by, halt_if_asked
from matcha_tui.agent.loop.calls.batch import Batch
from matcha_tui.agent.loop.limits import LimitError, Repeats
from matcha_tui.agent.loop.request.compaction import NOT_COMPACTED, compact, is_nearly_full
from matcha_tui.agent.loop.request.events import with_request_events
from matcha_tui.agent.loop.request.git_state import describe_checkout
from matcha_tui.agent.loop.request.instruction_files import load_instructions
from matcha_tui.agent.loop.request.server_instructions import untold_instructions
from matcha_tui.agent.loop.request.system_prompt import system_prompt
from matcha_tui.agent.model.interface import ModelError, Reply
from matcha_tui.agent.model.pool import required
from matcha_tui.agent.tools.base import Effect, Tool


class Loop:
    """One turn of the chat, or one task of a sub-agent."""

    def __init__(
        self,
        actor: Actor,
        tools: Callable[[], Sequence[Tool]],
        after_compaction: Callable[[], Awaitable[None]] | None = None,
        steer: Callable[[], Awaitable[bool]] | None = None,
    ) -> None:
        """`steer` adds the messages that were typed since the last step, and says if there were any."""
        self._actor, self._conversation, self._hooks = actor, actor.conversation, actor.state.hooks
        self._tools, self._after_compaction = tools, after_compaction
        self._steer, self._repeats, self._replies = steer, Repeats(), 0
        self._checkout = describe_checkout(self._hooks.places.root)
        self._may_compact = True

    @property
    def has_replied(self) -> bool:
        return self._replies > 0

    async def run(self) -> Ending:
        """Raises ModelError, HaltedError and LimitError."""
        while True:
            await self.begin_step()
            may_use = self._actor.may_use
            tools = {tool.spec.name: tool for tool in self._tools() if may_use(tool.spec.name, tool.mcp)}
            reply = await self._next_reply(tools)
            if reply.calls:
                await Batch(self._actor, tools, self._repeats).run(reply.calls)
                continue
            if reply.truncated:
                raise ModelError(
                    'The reply ran into the model\'s output limit. Send "continue" for the rest.',
                    "max_output_tokens",
                )
            if ending := await self.try_to_stop():
                return ending

    async def begin_step(self) -> None:
        actor, budget = self._actor, self._actor.state.budget
        budget.check(self._replies if actor.parent else budget.turns, actor.main.conversation.history.cost)
        if actor.parent and (most := actor.profile.max_turns) and self._replies >= most:
            raise LimitError(f"The agent stopped at its maxTurns, {most}.")
        if self._replies and self._steer and await self._steer():
            self._repeats.forget()
        self._conversation.reminders += self._repeats.check()

    async def _next_reply(self, tools: dict[str, Tool]) -> Reply:
        if is_nearly_full(self._actor):
            await required(self._actor.model).prepare()  # the price list may know of a larger window
            if is_nearly_full(self._actor):
                await self._compact()
        try:
            return await self._request(tools)
        except ModelError as error:
            if not (error.context_full and len(self._conversation.history.messages) > 1):
                raise
            if not await self._compact():
                raise
        return await self._request(tools)

    async def _compact(self) -> bool:
        """One that is blocked or fails is not tried again in this turn."""
        if self._may_compact:
            try:
                self._may_compact = await compact(self._actor, "auto")
            except ModelError as error:
                self._may_compact = False
                self._conversation.report(Notice(f"{NOT_COMPACTED} {error}", "warning"))
            if self._may_compact and self._after_compaction:
                await self._after_compaction()
        return self._may_compact

    async def _request(self, tools: dict[str, Tool]) -> Reply:
        return await with_request_events(self._actor, lambda: self._ask_model(tools))

    async def _ask_model(self, tools: dict[str, Tool]) -> Reply:
        actor, conversation, model = self._actor, self._conversation, required(self._actor.model)
        await load_instructions(actor)
        conversation.reminders += self._hooks.take_reminders(actor.agent.id)
        conversation.reminders += [] if actor.parent else actor.state.shell.jobs.take_news()
        conversation.reminders += actor.seen.take_news() + untold_instructions(actor)
        conversation.deliver_reminders()
        # A sub-agent is not offered the hook tools; one that calls them anyway hears their own refusal.
        specs = [tool.spec for tool in tools.values() if not (actor.parent and tool.effect is Effect.HOOKS)]
        stream = ReplyStream(self._hooks.bus, conversation.parent_id)
        start = conversation.preamble(system_prompt(actor, self._checkout), specs)
        try:
            reply = await model.reply(
                start.instructions, conversation.history.messages, start.tools, stream.add, actor.effort
            )
        except (asyncio.CancelledError, ModelError) as error:
            if isinstance(error, ModelError) and error.cost:
                actor.main.conversation.add_cost(error.cost)
            if part := stream.so_far():
                self._keep(part, model.name)
            raise
        stream.flush()
        self._keep(reply, model.name)
        return reply

    def _keep(self, reply: Reply, model: str) -> None:
        self._replies += 1
        self._conversation.add_reply(reply, model, self._hooks.places.launch)
        if reply.text.strip() or not reply.calls:
            self._actor.last_reply = redact(reply.text)
        if self._actor.parent:
            self._actor.spend(reply.usage)
        else:
            self._actor.state.budget.add(reply.usage, is_turn=True)
        self._hooks.bus.publish(StatusChanged())

    async def try_to_stop(self) -> Ending | None:
        """None if the stop hooks want more work."""
        actor = self._actor
        if actor.parent:
            event = EventName.SUBAGENT_STOP
            verdict = await actor.fire(event, message=actor.last_reply, subject=actor.agent.name)
            halt_if_asked(event, verdict)
        else:
            event = EventName.STOP
            verdict = await actor.fire(event, message=actor.last_reply)
        if verdict.decision is Decision.HALT:
            return Ending.HALTED
        if verdict.gate_unpassed:
            return Ending.GATE_UNPASSED
        if not verdict.blocked:
            return Ending.FINISHED
        self._conversation.reminders.append(blocked_by(event, verdict))
        return None
