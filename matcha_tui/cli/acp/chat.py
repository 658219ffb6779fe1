"""One of an editor's sessions: it drives a Matcha session, and puts its cards to the editor."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress

from acp import Client, RequestError, schema
from pydantic import ValidationError

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import PermissionMode
from hooks_core.domain.facts import HooksChanged, Notice
from hooks_core.domain.questions import REFUSE, Question
from hooks_core.domain.tools import target_path
from hooks_core.sources.declarations import Declaration
from hooks_core.support.text import plain, visible
from matcha_tui.agent.crashes import report_crash
from matcha_tui.agent.facts import ChatOpened, Ending
from matcha_tui.agent.session.modes import MODE_MEANINGS
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.session import Session
from matcha_tui.cli.acp import rows
from matcha_tui.cli.acp.markdown import fenced
from matcha_tui.cli.acp.requests import invalid
from matcha_tui.cli.acp.updates import Translator, Update
from matcha_tui.commands.base import Screenless
from matcha_tui.commands.routing import submit
from matcha_tui.commands.table import commands_of

# The editor has its own ways to do these.
_NOT_OFFERED = ("clear", "resume", "copy", "theme", "key", "quit")
_STOP_REASONS: dict[Ending, schema.StopReason] = {Ending.INTERRUPTED: "cancelled", Ending.BLOCKED: "refusal"}
_LAST_UPDATES_SECONDS = 1


class EditorChat:
    def __init__(self, editor: Client, options: Options, shows_notices: bool) -> None:
        self.id = ""
        """It stays the same for the editor, even if /clear starts a new chat behind it."""
        self._editor, self._options = editor, options
        self.places = options.places
        bus = Bus()
        self._facts = bus.subscribe()
        self._session = Session(options, self, bus)
        self._translator = Translator(self._session, shows_notices)
        self._relay: asyncio.Task[None] | None = None
        self._startup: asyncio.Task[None] | None = None
        self._prompts: set[asyncio.Task[Ending]] = set()
        self._last_error = ""

    def open(self, servers: Sequence[Declaration]) -> None:
        """Raises MatchaError if a stored chat cannot be opened."""
        self._session.mcp.supply(servers)
        self._session.open()
        self.id = self._options.resume or self._session.id

    def skip_history(self) -> None:
        """The editor has it already."""
        for fact in self._facts.take():
            if not isinstance(fact, ChatOpened):
                self._session.bus.publish(fact)

    def begin(self) -> asyncio.Task[None]:
        """Start the session and the news of it, once. The task ends when SessionStart has passed."""
        self._relay = self._relay or asyncio.create_task(self._relay_facts())
        self._startup = self._startup or asyncio.create_task(self._session.start())
        return self._startup

    async def replay(self) -> None:
        """Send the history, which must come before the answer to a load, and then begin."""
        self._relay = asyncio.create_task(self._relay_facts())
        await self._facts.caught_up()
        self.begin()

    def modes(self) -> schema.SessionModeState:
        available = [
            schema.SessionMode(id=mode.value, name=mode.label, description=meaning)
            for mode, meaning in MODE_MEANINGS.items()
        ]
        return schema.SessionModeState(current_mode_id=self._session.mode.value, available_modes=available)

    async def set_mode(self, mode: PermissionMode) -> None:
        if not await self._session.set_mode(mode):
            await self._send(schema.CurrentModeUpdate(current_mode_id=self._session.mode.value))
            raise invalid(f"The mode is still {self._session.mode.label}.")
        await self._facts.caught_up()

    async def prompt(self, text: str, material: str) -> schema.PromptResponse:
        # A task of its own, so that `cancel` also ends the wait for servers, and a command's card.
        work = asyncio.create_task(self._submit(text, material))
        self._prompts.add(work)
        try:
            await asyncio.wait([work])
        finally:
            work.cancel()
            self._prompts.discard(work)
        ending = Ending.INTERRUPTED if work.cancelled() else work.result()
        await self._facts.caught_up()
        # A slash command that fails runs no turn, so the session's failure may be an earlier one.
        failure = self._session.failure if ending is Ending.FAILED else None
        if failure and plain(str(failure)) == self._last_error:
            if failure.declined:
                return schema.PromptResponse(stop_reason="refusal")
            if failure.kind == "max_output_tokens":
                return schema.PromptResponse(stop_reason="max_tokens")
        if ending in (Ending.FAILED, Ending.MISUSED):
            raise RequestError(RequestError.internal_error().code, self._last_error)
        return schema.PromptResponse(stop_reason=_STOP_REASONS.get(ending, "end_turn"))

    def cancel(self) -> None:
        if self._startup and not self._startup.done():
            self._session.interrupt()
        for work in self._prompts:
            work.cancel()

    async def close(self) -> None:
        await self._session.close()
        self.cancel()
        self._facts.close()
        # An editor that has stopped reading must not keep Matcha alive.
        if tasks := [task for task in (self._relay, self._startup) if task]:
            await asyncio.wait(tasks, timeout=_LAST_UPDATES_SECONDS)
        for task in tasks:
            task.cancel()

    async def ask(self, question: Question) -> str:
        await self._facts.caught_up()
        about = self._translator.open_calls.get(question.call_id)
        row_id, title = question.call_id if about else f"card_{os.urandom(8).hex()}", visible(question.title)
        if not about:
            await self._send(schema.ToolCallStart(tool_call_id=row_id, title=title, status="pending"))
        content = rows.card_content(question.sections, target_path(about.call) if about else None)
        answer = REFUSE.id
        try:
            with suppress(RequestError, ConnectionError, ValidationError):
                response = await self._editor.request_permission(
                    session_id=self.id,
                    tool_call=schema.ToolCallUpdate(tool_call_id=row_id, title=title, content=[*content]),
                    options=[rows.card_option(choice) for choice in question.choices],
                )
                chosen = getattr(response.outcome, "option_id", None)
                answer = next((choice.id for choice in question.choices if choice.id == chosen), answer)
        finally:
            if not about:
                status: schema.ToolCallStatus = "failed" if answer == REFUSE.id else "completed"
                await self._send(schema.ToolCallProgress(tool_call_id=row_id, status=status))
        return answer

    async def _submit(self, text: str, material: str) -> Ending:
        await asyncio.shield(self.begin())
        return await submit(self._session, Screenless(self._session.bus), text, material)

    async def _relay_facts(self) -> None:
        await self._send(offered := _available_commands(self._session))
        async for fact in self._facts:
            if isinstance(fact, HooksChanged) and (now := _available_commands(self._session)) != offered:
                await self._send(offered := now)
            if isinstance(fact, Notice) and fact.level == "error":
                self._last_error = plain(fact.text)
            try:
                for update in list(self._translator.updates(fact)):
                    await self._send(update)
            except Exception as error:  # every prompt waits for this loop, so it must go on
                await self._send(
                    self._translator.paragraph(fenced(report_crash(error, self._options.places)))
                )

    async def _send(self, update: Update) -> None:
        with suppress(ConnectionError):  # the editor has gone; the session must still end in good order
            await self._editor.session_update(session_id=self.id, update=update)


def _available_commands(session: Session) -> Update:
    """Editors refuse a command that is not listed, so the hidden ones are listed too."""
    commands = [
        schema.AvailableCommand(
            name=command.name,
            description=command.summary,
            input=schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=command.arguments))
            if command.arguments
            else None,
        )
        for command in commands_of(session)
        if command.name not in _NOT_OFFERED
    ]
    return schema.AvailableCommandsUpdate(available_commands=commands)
