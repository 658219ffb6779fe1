"""Putting questions to the person, and telling them and their hooks when one, or an idle prompt, waits."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from hooks_core.domain.bus import Bus
from hooks_core.domain.questions import Approver, Question
from hooks_core.support.masking import redact
from matcha_tui.agent.facts import AttentionWanted

IDLE_SECONDS = 60
GRACE_SECONDS = 2

Notify = Callable[[str, str], Coroutine[Any, Any, object]]
"""Fires Notification with (type, message)."""


class Attention:
    def __init__(self, approver: Approver, bus: Bus, notify: Notify) -> None:
        self._approver, self._bus, self._notify = approver, bus, notify
        self._one_at_a_time = asyncio.Lock()
        self._notifications: set[asyncio.Task[object]] = set()
        self._idle_timer: asyncio.TimerHandle | None = None

    async def ask(self, question: Question) -> str:
        sections = tuple(replace(section, text=redact(section.text)) for section in question.sections)
        async with self._one_at_a_time:
            if question.kind != "mode":  # the user has just asked for that card
                self._alert("permission_prompt", f"Matcha needs your permission: {question.title}")
            return await self._approver.ask(replace(question, sections=sections))

    def start_idling(self) -> None:
        self.stop_idling()
        self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._idled)

    def stop_idling(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
            self._idle_timer = None

    def note_activity(self) -> None:
        if self._idle_timer:
            self.start_idling()

    def _idled(self) -> None:
        self._idle_timer = None
        self._alert("idle_prompt", "Matcha is waiting for your input")

    def _alert(self, kind: str, message: str) -> None:
        """The hooks run beside the card, so that a slow one does not hold it back."""
        self._bus.publish(AttentionWanted(message))
        task = asyncio.create_task(self._notify(kind, message))
        self._notifications.add(task)
        task.add_done_callback(self._notifications.discard)

    async def aclose(self) -> None:
        self.stop_idling()
        if self._notifications:
            _, unfinished = await asyncio.wait(self._notifications, timeout=GRACE_SECONDS)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
