"""Joins the screen to a session: facts come in from the bus, and what is typed goes out."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from hooks_core.domain.events import EventName
from hooks_core.domain.facts import Fact, HookFinished, HooksChanged, Notice, TrustChanged
from hooks_core.domain.hook import Hook, State
from hooks_core.domain.questions import REFUSE, Question
from hooks_core.support.errors import MatchaError
from hooks_core.support.text import plain
from matcha_tui.agent import facts
from matcha_tui.agent.model.connect import NO_MODEL_HELP
from matcha_tui.agent.model.providers import provider_of
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.session import Session
from matcha_tui.commands.base import View
from matcha_tui.commands.routing import is_command, submit
from matcha_tui.commands.table import commands_of
from matcha_tui.ui.chat.log import CommandOutput
from matcha_tui.ui.screens.chat import ChatScreen
from matcha_tui.ui.screens.status import Status
from matcha_tui.ui.screens.views import Views
from matcha_tui.ui.widgets.wording import dotted

_STATUS_FACTS = (
    facts.StatusChanged,
    facts.TurnStarted,
    facts.ChatOpened,
    facts.TurnEnded,
    HooksChanged,
    TrustChanged,
)


class SessionLink:
    """The session's approver and its commands' frontend."""

    def __init__(self, screen: ChatScreen, options: Options, fail: Callable[[BaseException], None]) -> None:
        self._screen = screen
        self._app = screen.app
        self._options = options
        self._fail = fail
        self.session = Session(options, self)
        self.views = Views(self._app, self.session, screen.pane.chat)
        self._facts = self.session.bus.subscribe()
        self._tasks: set[asyncio.Task[object]] = set()
        self._open_views: set[View] = set()
        self._start_is_held = False
        screen.menu.set_commands(commands_of(self.session))

    @property
    def is_idle(self) -> bool:
        return not (self._tasks or self.session.busy)

    async def follow(self) -> None:
        async for fact in self._facts:
            self._screen.pane.apply(fact)
            self._react(fact)

    async def drawn(self) -> None:
        """Wait until every fact so far has its row."""
        await self._facts.caught_up()
        await self._screen.pane.draw()

    def submit(self, text: str) -> None:
        if not is_command(text):
            self._settle_trust()
        self._spawn(submit(self.session, self, text))

    def choose_first_model(self) -> None:
        """Not opened unasked, since hooks and commands need no model."""
        if self.session.model_name is None:
            self.open("models")

    def stop(self) -> None:
        if self._screen.trust_offer.display:
            self._settle_trust()
        else:
            self.session.interrupt()

    def open(self, view: View) -> None:
        self._spawn(self.show(view))

    async def ask(self, question: Question) -> str:
        if not self._app.is_running:
            return REFUSE.id
        await self.drawn()
        return await self._screen.cards.ask(question)

    def say(self, text: str) -> None:
        self.session.bus.publish(CommandOutput(text))

    async def show(self, view: View, about: str = "") -> bool:
        if view in self._open_views:  # its key was pressed again before it appeared
            return True
        self._open_views.add(view)
        try:
            await self.views.show(view, about)
        finally:
            self._open_views.remove(view)
        if view == "trust":
            self._settle_trust()
        return True

    async def close(self) -> str:
        """End the session. Returns what its last hooks had to say, since there is no screen left for it."""
        self._facts.close()
        with self.session.bus.subscribe(HookFinished, Notice) as last_facts:
            await self.session.close("prompt_input_exit" if not self._app.return_code else "other")
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            lines = [*map(_last_words, last_facts.take()), _resume_hint(self.session)]
            return plain("\n".join(filter(None, lines)))

    async def start(self) -> None:
        session, options = self.session, self._options
        session.open()
        if options.welcome:
            self.say(options.welcome)
        if session.model_name is None:
            self.say(f"{NO_MODEL_HELP}\n\nPress Enter to choose a model and paste its key.")
        await session.start(defer_hooks=True)
        waiting = session.hooks.catalog.awaiting_review
        self._screen.trust_offer.display = bool(waiting)
        # SessionStart fires once, so it waits while one of its hooks may be about to be trusted.
        self._start_is_held = any(
            isinstance(item, Hook) and EventName.SESSION_START in item.triggers for item in waiting
        )
        if not self._start_is_held:
            self._spawn(self.session.run_start_hooks())
        if options.pick_chat:
            self.open("chats")
        if lacks_key := provider_of(model := session.model_name or "").lacks_key:
            self._spawn(self.show("key", model))
        if options.first_prompt:
            # It waits in the box while there is something to choose first.
            has_to_wait = options.pick_chat or lacks_key or self._start_is_held
            (self._screen.prompt.give_back if has_to_wait else self.submit)(options.first_prompt)

    def _settle_trust(self) -> None:
        self._screen.trust_offer.display = False
        if self._start_is_held:
            self._start_is_held = False
            self._spawn(self.session.run_start_hooks())

    def _react(self, fact: Fact) -> None:
        screen = self._screen
        match fact:
            case facts.TurnStarted(activity):
                screen.activity.show_activity(activity)
            case facts.TurnEnded():
                screen.activity.show_activity("")
            case HooksChanged() | TrustChanged() if not self.session.hooks.catalog.awaiting_review:
                self._settle_trust()
            case facts.PromptReturned(text):
                screen.prompt.give_back(text)
            case facts.AttentionWanted() if not self._app.app_focus:
                self._app.bell()
        if isinstance(fact, HooksChanged):
            screen.menu.set_commands(commands_of(self.session))
        if isinstance(fact, _STATUS_FACTS):
            screen.status_line.show(_status(self.session))
            screen.tasks.show(self.session.tasks, is_working=bool(screen.activity.activity))
            screen.activity.show_queue(self.session.queued)
            screen.keys.update()

    def _spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Not a Textual worker: those are cancelled with the screen, before the session can end in order."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, MatchaError):
            self.session.bus.publish(Notice(str(error), "error"))
        elif error:
            self._fail(error)


def _status(session: Session) -> Status:
    catalog, usage = session.hooks.catalog, session.usage
    is_known = usage.context_tokens and usage.context_window
    return Status(
        mode=session.mode,
        model=session.model_name,
        context_percent=round(100 * usage.context_tokens / usage.context_window) if is_known else None,
        cost=usage.cost,
        hooks=sum(hook.state in (State.ACTIVE, State.UNTRUSTED, State.CHANGED) for hook in catalog.hooks),
        not_trusted=sum(isinstance(item, Hook) for item in catalog.awaiting_review),
        to_review=len(catalog.awaiting_review),
        problems=len(catalog.problems),
        jobs=len(session.shell.jobs.running),
    )


def _resume_hint(session: Session) -> str:
    """A blank chat leaves no file, and the demo's goes with its folder."""
    is_kept = (session.places.chats / f"{session.id}.jsonl").exists() and not session.options.is_demo
    return f"To go on with this chat: matcha --resume {session.id[:8]}" if is_kept else ""


def _last_words(fact: Fact) -> str:
    match fact:
        case Notice(text):
            return text
        case HookFinished(run) if run.kept:
            return dotted(run.label, run.headline, run.message)
    return ""
