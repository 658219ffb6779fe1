"""The calls of one reply. Neighbours that only read, search or delegate run together; others run in order."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from hooks_core.domain.events import EventName, ToolCall, ToolResult
from hooks_core.domain.tools import claude_names
from matcha_tui.agent.facts import ToolStatus
from matcha_tui.agent.loop.actor import Actor, HaltedError, blocked_by, halt_if_asked
from matcha_tui.agent.loop.calls.path import CallOutcome, reject_call, run_call, skip_call
from matcha_tui.agent.loop.limits import Repeats
from matcha_tui.agent.model.interface import RequestedCall
from matcha_tui.agent.tools.base import Effect, Tool

MOST_AT_ONCE = 10


class Batch:
    def __init__(self, actor: Actor, tools: Mapping[str, Tool], repeats: Repeats) -> None:
        self._actor, self._tools, self._repeats = actor, tools, repeats
        self._room = asyncio.Semaphore(MOST_AT_ONCE)

    async def run(self, calls: Sequence[RequestedCall]) -> None:
        """Raises HaltedError."""
        outcomes: list[CallOutcome] = []
        calls = [self._by_own_name(call) for call in calls]
        with self._actor.state.approver.one_reply(call.id for call in calls):
            for is_concurrent, neighbours in groupby(calls, self._is_concurrent):
                group = list(neighbours)
                if is_concurrent and len(group) > 1:
                    outcomes += await self._together(group)
                else:
                    outcomes += [await self._answer(call) for call in group]
        batch = tuple(
            (done.call, ToolResult(text=done.text, failed=done.status is not ToolStatus.DONE))
            for done in outcomes
        )
        verdict = await self._actor.fire(EventName.POST_TOOL_BATCH, batch=batch)
        halt_if_asked(EventName.POST_TOOL_BATCH, verdict)
        if verdict.blocked:  # as in Claude Code, it stops the loop before the next request
            raise HaltedError(blocked_by(EventName.POST_TOOL_BATCH, verdict))

    def _by_own_name(self, call: RequestedCall) -> RequestedCall:
        """Skills and plugins tell the model Claude Code's names for tools, such as `Skill`."""
        if call.name in self._tools:
            return call
        named = (
            name
            for name, tool in self._tools.items()
            if call.name in claude_names(ToolCall(name, {}, mcp=tool.mcp))
        )
        return replace(call, name=next(named, call.name))

    def _is_concurrent(self, call: RequestedCall) -> bool:
        tool = self._tools.get(call.name)
        return tool is not None and (tool.concurrent or tool.effect is Effect.READ)

    async def _together(self, calls: Sequence[RequestedCall]) -> list[CallOutcome]:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._answer(call)) for call in calls]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [task.result() for task in tasks]

    async def _answer(self, requested: RequestedCall) -> CallOutcome:
        actor, tool = self._actor, self._tools.get(requested.name)
        call = ToolCall(requested.name, requested.arguments, requested.id)
        async with self._room:
            if actor.state.approver.refusal_beside(call.id):
                return skip_call(actor, call)
            if tool is None:
                why = f'There is no tool "{call.name}". Yours are: {", ".join(self._tools)}.'
                outcome = reject_call(actor, call, why)
            elif requested.malformed:
                outcome = reject_call(actor, call, requested.malformed)
            else:
                outcome = await run_call(actor, tool, call)
        changes_things = tool is not None and tool.effect not in (Effect.NONE, Effect.READ, Effect.FETCH)
        self._repeats.note(call, failed=outcome.status is not ToolStatus.DONE, changes_things=changes_things)
        return outcome
