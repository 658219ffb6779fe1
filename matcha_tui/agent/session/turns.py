"""What the chat does with a message, a `!command` or /compact, and how each of them ends."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from hooks_core.domain.events import EventName, ToolCall, ToolResult
from hooks_core.domain.facts import Notice
from hooks_core.domain.tools import SHELL
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.masking import redact
from hooks_core.support.text import Json, one_line
from matcha_tui.agent.chat.attachments import Mention, attaching_call, mentioned_files
from matcha_tui.agent.crashes import report_crash
from matcha_tui.agent.extensions.agents import MAIN, find_profile
from matcha_tui.agent.facts import Ending, PromptReturned, ToolStatus
from matcha_tui.agent.loop.actor import Actor, HaltedError
from matcha_tui.agent.loop.calls.path import CallOutcome, run_call
from matcha_tui.agent.loop.chat_tools.plan import ExitPlanTool
from matcha_tui.agent.loop.chat_tools.skills import Skills, find_command
from matcha_tui.agent.loop.chat_tools.subagents import SubagentTool
from matcha_tui.agent.loop.chat_tools.tasks import CreateTask, ListTasks, UpdateTask, describe_tasks
from matcha_tui.agent.loop.limits import LimitError
from matcha_tui.agent.loop.loop import Loop
from matcha_tui.agent.loop.request.compaction import NOT_COMPACTED, compact
from matcha_tui.agent.model.interface import ModelError
from matcha_tui.agent.model.pool import required
from matcha_tui.agent.tools.ask_user import AskUserTool
from matcha_tui.agent.tools.base import Tool
from matcha_tui.agent.tools.builtin import builtin_tools
from matcha_tui.agent.tools.output import trim

if TYPE_CHECKING:
    from matcha_tui.agent.loop.request.context_use import ContextPart

_INTERRUPTED = "The user interrupted the turn."
_KILL_SWITCH = (
    "A SessionStart hook blocks this chat, so nothing goes to the model. It runs again at the next message."
)


@lazy_dataclass(frozen=True)
class _Message:
    typed: str
    text: str
    """With the material that follows it."""
    files: tuple[Mention, ...]


async def _report_cut_short(actor: Actor, call: ToolCall, output: str) -> None:
    """The model gets the output only after the hooks, which may replace it."""
    text = f"Interrupted by the user\n{output}".rstrip()
    result = ToolResult(text=text, failed=True, interrupted=True, stdout=output)
    verdict = await actor.fire(EventName.POST_TOOL_USE_FAILURE, tool=call, result=result)
    if output and not actor.parent:
        kept = output if verdict.updated_output is None else trim(verdict.updated_output)
        command = one_line(redact(call.input["command"]), 200)
        actor.conversation.tell(f"Before it was interrupted, `{command}` printed:\n{kept}")


class MainAgent:
    """The main agent of one chat."""

    def __init__(self, actor: Actor, source: str, steer: Callable[[], Awaitable[bool]], setup: str) -> None:
        """`setup` is the trigger of a Setup event to fire first, if any."""
        self.actor, self._steer, self._setup = actor, steer, setup
        self.has_started = False
        """SessionStart has fired, so SessionEnd is owed."""
        self._pending_start = source
        """The source of a SessionStart that has yet to pass."""
        self._state, self._conversation, self._bus = actor.state, actor.conversation, actor.state.hooks.bus
        self._tools = {tool.spec.name: tool for tool in builtin_tools(actor.state.hooks, actor.state.shell)}
        self._skills = Skills(
            actor, self._delegable_tools, partial(SubagentTool, actor, self._delegable_tools)
        )
        self.failure: ModelError | None = None
        self._loop: Loop | None = None
        """Set once this turn has reached the model."""

    def close(self) -> None:
        self.actor.checkpoints.close()
        self._conversation.close()

    async def run_turn(self, work: Awaitable[Ending]) -> Ending:
        """Run one turn, and leave a history that can go on however it ends."""
        self._state.turn_id, self._loop = os.urandom(8).hex(), None
        self.failure = None
        self._state.hooks.changes.new_turn()
        try:
            return await work
        except asyncio.CancelledError:
            if task := asyncio.current_task():
                task.uncancel()  # or the timeouts of the hooks that follow would take it for their own
            await self._wind_down(_INTERRUPTED, EventName.INTERRUPT, "user")
            return Ending.INTERRUPTED
        except HaltedError as halt:
            await self._wind_down(str(halt), EventName.INTERRUPT, "system")
            return Ending.HALTED
        except LimitError as limit:
            self._conversation.report(Notice(str(limit), "error"))
            await self._wind_down(str(limit), EventName.INTERRUPT, "system")
            return Ending.LIMITED
        except Exception as error:
            is_expected = isinstance(error, MatchaError)
            text = str(error) if is_expected else report_crash(error, self._state.hooks.places)
            report = self._conversation.report if self._loop else self._bus.publish
            report(Notice(text, "error"))
            self.failure = error if isinstance(error, ModelError) else None
            kind = self.failure.kind if self.failure else "unknown"
            await self._wind_down("The turn failed.", EventName.STOP_FAILURE, kind, text)
            return Ending.FAILED
        finally:
            self._state.turn_rules.clear()
            self.actor.turn_skills.clear()

    async def _wind_down(self, why: str, event: EventName, subject: str, details: str = "") -> None:
        printed, self._state.printed = self._state.printed, {}
        self._conversation.settle(why, printed)
        cut_short, self._state.cut_short = self._state.cut_short, []
        if self._loop and event is EventName.INTERRUPT:
            self._conversation.tell(why)
        with suppress(asyncio.CancelledError):  # Esc again ends these hooks too
            for actor, call in cut_short:
                await _report_cut_short(actor, call, printed.get(call.id, ""))
            if self._loop:
                await self.actor.fire(event, subject=subject, message=details or self.actor.last_reply)

    async def start(self) -> Ending:
        """Fire SessionStart, unless it has passed."""
        if self._pending_start:
            self.has_started = True
            with suppress(MatchaError):  # the first message says it
                self._take_profile()
            if trigger := self._setup:
                self._setup = ""
                await self.actor.fire(EventName.SETUP, subject=trigger, prompt="")
            verdict = await self.actor.admit(EventName.SESSION_START, subject=self._pending_start, prompt="")
            if verdict.blocked:
                self._bus.publish(Notice(_KILL_SWITCH, "warning"))
                return Ending.BLOCKED
            self._pending_start = ""
            hooks = self._state.hooks
            if any(map(hooks.catalog.for_event, (EventName.SETUP, EventName.SESSION_START))):
                hooks.reload_if_stale()  # they may have installed skills, which the first request lists
        return Ending.FINISHED

    async def message(self, typed: str, material: str, command: str = "") -> Ending:
        """Until the model has answered it, a message that goes no further returns to the prompt box."""
        is_sent = False
        try:
            if not (message := await self._admit(typed, material)):
                return Ending.BLOCKED
            skill = find_command(self._state.hooks.catalog, command) if command else None
            if skill and not await self._skills.admit(skill, typed):
                return Ending.BLOCKED
            is_sent, self.actor.prompt = True, message.text
            await self._add(message)
            if skill and await self._skills.run_typed(skill, typed, material):
                # Its sub-agent has answered for the chat, which must still pass the Stop hooks.
                return await self._new_loop().try_to_stop() or await self.go_on()
            return await self.go_on()
        except ModelError:
            is_sent = self._loop is not None and self._loop.has_replied
            raise
        finally:
            if not is_sent:
                self._bus.publish(PromptReturned(typed))

    async def steer(self, typed: str, material: str) -> bool:
        """Add a message to the running turn. False if a hook blocks it; the turn then goes on without it."""
        if not (message := await self._admit(typed, material)):
            self._bus.publish(PromptReturned(typed))
            return False
        self.actor.prompt += f"\n\n{message.text}"
        await self._add(message)
        await self.actor.checkpoints.split()
        return True

    async def _admit(self, typed: str, material: str) -> _Message | None:
        """None if a hook blocks it."""
        if await self.start() is Ending.BLOCKED:
            return None
        required(self.actor.model)
        self._take_profile()
        text = f"{typed}\n\n{material}" if material else typed
        files = mentioned_files(typed, self._state.hooks.places.launch)
        attached = tuple(file.path for file in files if os.path.isfile(file.path))
        verdict = await self.actor.admit(EventName.USER_PROMPT_SUBMIT, prompt=text, attachments=attached)
        return None if verdict.blocked else _Message(typed, text, files)

    async def _add(self, message: _Message) -> None:
        self._conversation.add_message(message.text)
        for mention in message.files:
            await self._attach(mention)
        self._skills.use_mentioned(message.typed)

    def _take_profile(self) -> None:
        if self.actor.agent.name != MAIN.name:  # with --agent, its file or its trust may have changed
            self.actor.profile = find_profile(self._state.hooks.catalog, self.actor.agent.name)

    async def _attach(self, mention: Mention) -> None:
        outcome = await self._call_for_user(*attaching_call(mention))
        state = "attached" if outcome.status is ToolStatus.DONE else "could not attach"
        text = f"The user {state} {mention.path}:\n{outcome.text}"
        if outcome.images:
            self._conversation.tell(text, outcome.images)
        else:
            self._conversation.reminders.append(text)

    async def go_on(self) -> Ending:
        self.actor.last_reply = ""
        return await self._new_loop().run()

    def _new_loop(self) -> Loop:
        self._loop = Loop(self.actor, self._all_tools(), self._after_compaction, self._steer)
        return self._loop

    @property
    def can_go_on(self) -> bool:
        """Whether the model may be asked with no new message."""
        return bool(self.actor.model and self._conversation.history.messages and not self._pending_start)

    def context_use(self) -> list["ContextPart"]:
        from matcha_tui.agent.loop.request.context_use import context_use

        self._take_profile()
        list_tools = self._all_tools()
        return context_use(self.actor, list_tools())

    def _all_tools(self) -> Callable[[], list[Tool]]:
        """Servers and skills come and go during a turn, so each step lists them anew."""
        for_chat_only = [
            SubagentTool(self.actor, self._delegable_tools),
            *(tool(self.actor) for tool in (CreateTask, UpdateTask, ListTasks, ExitPlanTool)),
            AskUserTool(),
        ]
        return lambda: [*self._delegable_tools(), *for_chat_only, *self._skills.tools()]

    def _delegable_tools(self) -> list[Tool]:
        return [*self._tools.values(), *self._state.mcp.tools()]

    async def _after_compaction(self) -> None:
        if tasks := describe_tasks(self._conversation.history):
            self._conversation.tell(f"Your task list:\n{tasks}")
        self._pending_start = "compact"
        if await self.start() is Ending.BLOCKED:
            raise HaltedError("A SessionStart hook ended the turn.")

    async def shell(self, command: str) -> Ending:
        if not self.has_started:
            await self.start()  # a kill-switch stops only what goes to the model
        self.actor.prompt = f"!{command}"
        outcome = await self._call_for_user(SHELL, {"command": command})
        if outcome.status in (ToolStatus.DONE, ToolStatus.FAILED):
            self._conversation.tell(f"The user ran this command:\n{command}\n\nIts output:\n{outcome.text}")
        return Ending.FINISHED

    async def _call_for_user(self, name: str, input: Json) -> CallOutcome:
        call = ToolCall(name, input, f"user_{os.urandom(8).hex()}")
        return await run_call(self.actor, self._tools[name], call, by_user=True)

    async def compact(self, wishes: str) -> Ending:
        if not self._conversation.history.messages:
            self._bus.publish(Notice("There is nothing to compact yet."))
            return Ending.FINISHED
        if await self.start() is Ending.BLOCKED:
            return Ending.BLOCKED
        try:
            if await compact(self.actor, "manual", wishes):
                await self._after_compaction()
        except ModelError as error:
            raise MatchaError(f"{NOT_COMPACTED} {error}") from error
        return Ending.FINISHED
