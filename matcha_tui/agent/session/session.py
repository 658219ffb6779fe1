"""A session: what the terminal app, headless mode and an editor each drive."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import EventName, PermissionMode
from hooks_core.domain.facts import Notice
from hooks_core.domain.questions import Approver
from hooks_core.records.kinds import TaskRecord
from hooks_core.records.transcript import ChatSummary, stored_chats
from hooks_core.support.errors import MatchaError
from hooks_core.system import HookSystem
from matcha_tui.agent.chat.stored import OpenedChat, new_chat, resumed_chat
from matcha_tui.agent.extensions.agents import profile_problems
from matcha_tui.agent.facts import Ending, PromptReturned, StatusChanged, TurnEnded, TurnStarted
from matcha_tui.agent.loop.actor import Actor, SessionState
from matcha_tui.agent.loop.chat_tools.tasks import tasks_of
from matcha_tui.agent.loop.hook_host import ChatHost
from matcha_tui.agent.loop.limits import Budget
from matcha_tui.agent.loop.refusals import Refusals
from matcha_tui.agent.loop.request.git_state import count_changed_files
from matcha_tui.agent.model.interface import ModelError
from matcha_tui.agent.servers.lsp import LanguageServers
from matcha_tui.agent.servers.mcp import McpServers
from matcha_tui.agent.session.attention import Attention
from matcha_tui.agent.session.chats import CurrentChat
from matcha_tui.agent.session.config import Config
from matcha_tui.agent.session.models import ModelChoice
from matcha_tui.agent.session.modes import next_mode, save_mode, user_accepts_full_access
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.turns import MainAgent
from matcha_tui.agent.session.wakes import Wakes
from matcha_tui.agent.session.work_queue import Steer, Work, WorkQueue
from matcha_tui.agent.tools.shell.host import ShellHost

if TYPE_CHECKING:
    from matcha_tui.agent.extensions.overview import Extension


class SessionUsage(NamedTuple):
    context_tokens: int
    context_window: int
    cost: float | None


class Session:
    """Subscribe to `bus`, then `start`. Whatever takes time waits its turn, and `interrupt` ends it."""

    def __init__(self, options: Options, approver: Approver, bus: Bus | None = None) -> None:
        self.options, self.places = options, options.places
        self.bus = bus or Bus()
        self.config = Config(self.places)
        mode = options.mode or self.config.mode
        self._attention = Attention(approver, self.bus, self._notify)
        refusals = Refusals(self._attention, self._admit_words, unattended=options.unattended)
        self.budget = Budget(options.max_turns, options.max_cost)
        host = ChatHost(self._main_actor)
        self.hooks = HookSystem(
            self.places,
            bus=self.bus,
            approver=refusals,
            ask_model=host.ask_model,
            full_access=mode is PermissionMode.FULL_ACCESS,
        )
        self.hooks.permissions.given += options.allow
        self.mcp = McpServers(self.hooks.catalog, self.bus)
        self.lsp = LanguageServers(self.hooks.catalog, self.bus)
        self.models = ModelChoice(self.config, self.bus, self._main_actor)
        self.shell = ShellHost(self.hooks, self.config.sandbox)
        self._work = WorkQueue(lambda: self.bus.publish(StatusChanged()))
        self._state = SessionState(
            hooks=self.hooks,
            approver=refusals,
            budget=self.budget,
            appended_prompt=options.appended_prompt,
            models=self.models.pool,
            mcp=self.mcp,
            lsp=self.lsp,
            shell=self.shell,
            mode=mode,
            save_mode=partial(save_mode, self.config, self.bus),
            keeps_checkpoints=self.config.checkpoints,
        )
        self.hooks.lend(host)
        self._chat = CurrentChat(self._state, options, self._work.steer)
        self._background: set[asyncio.Task[None]] = set()
        self._closing: asyncio.Task[None] | None = None
        self._session_end: asyncio.Task[None] | None = None
        self._wakes = Wakes(
            self.hooks,
            self.shell.jobs,
            self._work,
            self.open,
            lambda: self._run_turn("Working", MainAgent.go_on),
        )
        self._has_announced = False
        self.models.choose_first(options, self.hooks.catalog)

    @property
    def id(self) -> str:
        return self._agent.actor.conversation.session_id if self._agent else ""

    @property
    def mode(self) -> PermissionMode:
        return self._state.mode

    @property
    def model_name(self) -> str | None:
        return self.models.name

    @property
    def failure(self) -> ModelError | None:
        """How the model failed, if that ended the last turn."""
        return self._agent.failure if self._agent else None

    @property
    def busy(self) -> bool:
        return self._work.busy

    @property
    def queued(self) -> list[str]:
        return self._work.queued

    @property
    def tasks(self) -> list[TaskRecord]:
        return tasks_of(self._agent.actor.conversation.history) if self._agent else []

    @property
    def last_reply(self) -> str:
        return self._agent.actor.last_reply if self._agent else ""

    @property
    def usage(self) -> SessionUsage:
        window = self.models.context_window
        if self._agent is None:
            return SessionUsage(0, window, None)
        history = self._agent.actor.conversation.history
        return SessionUsage(history.context_tokens, window, history.cost)

    def open(self) -> MainAgent:
        """Open the chat that the options name, and run nothing. With no person there, raises MatchaError."""
        return self._agent or self._chat.open_first(self.config.problems)

    async def start(self, *, defer_hooks: bool = False) -> None:
        """With `defer_hooks`, SessionStart waits for `run_start_hooks` or the first message."""
        self.open()
        self._announce()
        self.hooks.start_watching()
        self.mcp.start()
        self.lsp.start()
        self._background.add(asyncio.create_task(self.models.prepare()))
        self._background.add(asyncio.create_task(self._look_at_git()))
        if self.options.interactive:
            self._background.add(asyncio.create_task(self._wakes.on_request()))
        if not defer_hooks:
            await self.run_start_hooks()

    async def run_start_hooks(self) -> Ending:
        return Ending.INTERRUPTED if self._closing else await self._work.run(self.open().start)

    async def send(self, text: str, material: str = "") -> Ending:
        """`material` follows the message; an `@path` in it attaches nothing."""
        await self._before_message()
        return await self._queue(
            "Working",
            lambda agent: agent.message(text, material),
            text,
            lambda: self.open().steer(text, material),
        )

    async def use_skill(self, name: str, typed: str, material: str = "") -> Ending:
        """Send a command or skill. `typed` is `/name` with its arguments."""
        await self._before_message()
        return await self._queue("Working", lambda agent: agent.message(typed, material, name), typed)

    def extensions(self) -> list["Extension"]:
        from matcha_tui.agent.extensions.overview import extensions

        instructions = self._agent.actor.briefing.instructions if self._agent else None
        return extensions(self.hooks.catalog, instructions)

    async def run_shell(self, command: str) -> Ending:
        return await self._queue("Running", lambda agent: agent.shell(command), f"!{command}")

    async def compact(self, instructions: str = "") -> Ending:
        typed = f"/compact {instructions}".strip()
        return await self._queue("Compacting", lambda agent: agent.compact(instructions), typed)

    async def finish_jobs(self) -> Ending:
        """Before a run ends: wait for background jobs and `asyncRewake` hooks, and tell the model."""
        return await self._wakes.until_quiet()

    def interrupt(self) -> None:
        """End the model call, tool and hooks at once. Queued messages return to the prompt box."""
        if dropped := self._work.interrupt():
            self.bus.publish(PromptReturned("\n".join(dropped)))

    def note_activity(self) -> None:
        self._attention.note_activity()

    async def clear(self) -> None:
        await self._switch("clear", "/clear", lambda: new_chat(self.bus, self.places))

    async def resume(self, id: str) -> None:
        """Raises MatchaError, and the present chat goes on, if that one cannot be opened."""
        if id and self.id.startswith(id):
            raise MatchaError("That is the chat you are in.")
        await self._switch("resume", f"/resume {id}", lambda: resumed_chat(self.bus, self.places, id))

    async def between_turns(self, work: Work, typed: str) -> Ending:
        return await self._work.run(work, typed)

    async def reopen(self) -> None:
        """After a rewind. Only for work that runs `between_turns`."""
        self._attention.stop_idling()
        await self._chat.reopen(self.id)

    def chats(self) -> list[ChatSummary]:
        """The other chats of this project, newest first."""
        return [chat for chat in stored_chats(self.places) if chat.id != self.id]

    def cycle_mode(self) -> None:
        self._state.set_mode(next_mode(self.mode))

    async def set_mode(self, mode: PermissionMode) -> bool:
        """False if the user turns down the card for Full access."""
        needs_card = mode is PermissionMode.FULL_ACCESS and self.mode is not mode
        if needs_card and not await user_accepts_full_access(self.hooks.catalog, self._attention):
            return False
        self._state.set_mode(mode)
        return True

    async def close(self, reason: str = "other") -> None:
        """End what is running, fire SessionEnd and stop the servers. A second call waits for the first."""
        self._closing = self._closing or asyncio.create_task(self._close(reason))
        await asyncio.shield(self._closing)

    def skip_session_end(self) -> None:
        """End the SessionEnd hooks that `close` is waiting for."""
        if self._session_end:
            self._session_end.cancel()

    @property
    def _agent(self) -> MainAgent | None:
        return self._chat.agent

    def _main_actor(self) -> Actor:
        return self.open().actor

    def _announce(self) -> None:
        """Say what is broken or not trusted, once, before any hook could be skipped for it."""
        if not self._has_announced:
            self._has_announced = True
            problems = [Notice(problem, "warning") for problem in profile_problems(self.hooks.catalog)]
            for notice in (*self.hooks.launch_notices(), *problems):
                self.bus.publish(notice)

    async def _close(self, reason: str) -> None:
        for task in self._background:
            task.cancel()
        self._work.interrupt()
        await asyncio.gather(self._work.idle(), *self._background, return_exceptions=True)
        try:
            await self._stop_shell()
            await self._attention.aclose()
            self._session_end = asyncio.create_task(self._chat.end(reason))
            with suppress(asyncio.CancelledError):
                await self._session_end
        finally:
            await asyncio.gather(self.hooks.aclose(), self.mcp.aclose(), self.lsp.aclose())
            self._chat.close()
            await self.models.pool.aclose()

    async def _stop_shell(self) -> None:
        if stopped := await self.shell.aclose():
            conversation = self._main_actor().conversation
            conversation.tell(stopped)
            conversation.report(Notice(stopped))

    async def _before_message(self) -> None:
        self._wakes.note_message()
        if not self.options.interactive:  # nobody can watch the servers start, and send when they have
            await self.mcp.ready()

    async def _queue(
        self,
        activity: str,
        work: Callable[[MainAgent], Awaitable[Ending]],
        typed: str,
        steer: Steer | None = None,
    ) -> Ending:
        if self._closing:
            return Ending.INTERRUPTED
        return await self._work.run(lambda: self._run_turn(activity, work), typed, steer)

    async def _run_turn(self, activity: str, work: Callable[[MainAgent], Awaitable[Ending]]) -> Ending:
        agent = self.open()
        self._announce()
        self._attention.stop_idling()
        self.bus.publish(TurnStarted(activity))
        async with agent.actor.checkpoints.turn():
            ending = await agent.run_turn(work(agent))
        self.bus.publish(TurnEnded(ending))
        if self.options.interactive:
            self._attention.start_idling()
        return ending

    async def _switch(self, why: str, typed: str, open_chat: Callable[[], OpenedChat]) -> None:
        async def switch() -> Ending:
            chat = open_chat()
            self._announce()
            self._attention.stop_idling()
            agent = await self._chat.switch(chat, why)
            return await agent.start()

        await self._work.run(switch, typed)

    async def _look_at_git(self) -> None:
        self._state.changed_at_start = await count_changed_files(self.places.root)

    async def _admit_words(self, text: str) -> bool:
        """What is typed at a card passes the same hooks as a message."""
        verdict = await self._main_actor().admit(EventName.USER_PROMPT_SUBMIT, prompt=text)
        if verdict.blocked:
            self.bus.publish(PromptReturned(text))
        return not verdict.blocked

    async def _notify(self, kind: str, message: str) -> None:
        await self._main_actor().fire(EventName.NOTIFICATION, subject=kind, message=message)
