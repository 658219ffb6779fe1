"""One run of one hook: call its handler, judge the answer, tell the observers."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

from hooks_core.dialects import dialect_named
from hooks_core.domain.bus import Bus
from hooks_core.domain.events import Event
from hooks_core.domain.facts import HookFinished, HookStarted
from hooks_core.domain.hook import Hook
from hooks_core.domain.runs import HookRun, Outcome
from hooks_core.domain.verdict import Answer, Output
from hooks_core.engine.answer_limits import (
    TEXT_LIMIT,
    bounded,
    can_fail_closed,
    failing_closed,
    settle,
    within_powers,
    within_rule,
)
from hooks_core.engine.selection import Selection
from hooks_core.handlers.announcement import AsyncAnnouncement
from hooks_core.handlers.context import NO_OUTPUT, Handled, RunContext, failed
from hooks_core.handlers.declared import DECLARED_TYPES, declared_answer
from hooks_core.sources.allow.permissions import Permissions
from hooks_core.sources.settings import HookSettings
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.masking import redact
from hooks_core.support.process.run import RunControl
from hooks_core.support.text import compact_json, cut, tail

_LIVES_ON = "It was still running when Matcha ended, and may go on until its timeout."


@lazy_dataclass(frozen=True)
class Attempt:
    """A run that has ended but is not yet recorded, since its rewrite or its failure may still be settled."""

    hook: Hook
    answer: Answer
    output: Output
    start_fields: dict[str, Any]
    """The fields of its HookRun that are known when it starts."""
    duration_ms: float


@lazy_dataclass(frozen=True)
class Result:
    hook: Hook
    answer: Answer
    run: HookRun


class Runner:
    on_async: Callable[[Hook, Event, RunControl, asyncio.Task[Handled]], None]
    """Set by whatever looks after the background."""

    def __init__(
        self,
        context: RunContext,
        bus: Bus,
        settings: Callable[[], HookSettings],
        log: Callable[[HookRun], None],
        permissions: Permissions,
    ) -> None:
        self._permissions = permissions
        self._context, self._bus, self._settings, self._log = context, bus, settings, log

    def attempt_now(self, selection: Selection, event: Event) -> Attempt | None:
        """The attempt of a hook that needs no waiting; None for any other."""
        hook = selection.hook
        if selection.failure:
            answer = Answer(failure=selection.failure)
        elif hook.type in DECLARED_TYPES:
            answer = bounded(declared_answer(hook))  # the loader has held it to its event
        else:
            return None
        return Attempt(hook, answer, NO_OUTPUT, _start_fields(hook, event), 0)

    async def attempt(
        self,
        hook: Hook,
        event: Event,
        control: RunControl | None = None,
        running: Awaitable[Handled] | None = None,
    ) -> Attempt:
        """`control` is for a run in the background, and `running` for one that began in the foreground."""
        start_fields, began = _start_fields(hook, event), time.perf_counter()
        self._bus.publish(HookStarted(HookRun(**start_fields)))
        try:
            handled = await (running or self._begin(hook, event, control))
        except asyncio.CancelledError:
            run = HookRun(**start_fields, outcome=Outcome.INTERRUPTED, duration_ms=_since(began))
            lives_on = control and control.is_released
            self._publish(replace(run, outcome=Outcome.PASSED, notes=(_LIVES_ON,)) if lives_on else run)
            raise
        answer = within_rule(within_powers(handled.answer, hook, event), hook, event, self._permissions)
        if answer.env:
            self._context.session_env.setdefault(hook.dialect, {}).update(answer.env)
        return Attempt(hook, answer, handled.output, start_fields, _since(began))

    def record(self, attempt: Attempt, event: Event) -> Result:
        hook, said, output = attempt.hook, attempt.answer, attempt.output
        if said.failure and hook.on_failure == "block" and can_fail_closed(hook, event):
            said = failing_closed(
                said, event, f"The hook {hook.label} failed, and it is set to block when it fails"
            )
        answer, outcome = settle(said, hook, self._settings())
        rewrite = "" if said.updated_input is None else compact_json(said.updated_input)
        run = HookRun(
            **attempt.start_fields,
            duration_ms=attempt.duration_ms,
            outcome=outcome,
            exit_code=output.exit_code,
            reason=redact("\n".join(filter(None, dict.fromkeys((said.reason, said.halt_reason))))),
            reminder=redact(said.reminder),
            message=redact(said.message),
            failure=redact(said.failure),
            rewrite=cut(redact(rewrite), TEXT_LIMIT),
            stdout=tail(redact(output.stdout), TEXT_LIMIT),
            stderr=tail(redact(output.stderr), TEXT_LIMIT),
            notes=said.notes,
        )
        self._publish(run)
        return Result(hook, answer, run)

    def _publish(self, run: HookRun) -> None:
        self._log(run)
        self._bus.publish(HookFinished(run))

    async def _begin(self, hook: Hook, event: Event, control: RunControl | None) -> Handled:
        """Returns early if the hook says that it is async, and leaves the rest to `on_async`."""
        if hook.type != "command" or hook.is_async or not dialect_named(hook.dialect).hears_async:
            return await self._handle(hook, event, control)
        announcement = AsyncAnnouncement(hook)
        running = asyncio.create_task(self._handle(hook, event, announcement))
        either: list[asyncio.Future[Any]] = [running, announcement.heard]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            running.cancel()
            await running
            raise
        if not announcement.heard.done():
            return running.result()
        self.on_async(announcement.heard.result(), event, announcement, running)
        return Handled(Answer(notes=("It said that it is async, so it goes on in the background.",)))

    async def _handle(self, hook: Hook, event: Event, control: RunControl | None) -> Handled:
        try:
            if hook.type == "command":
                from hooks_core.handlers import command

                return await command.run(hook, event, self._context, control)
            handler = import_module(f"hooks_core.handlers.{hook.type}")
            # A Python hook times itself, since it may first wait for an earlier call of its function.
            async with asyncio.timeout(None if hook.type == "python" else hook.timeout):
                handled: Handled = await handler.run(hook, event, self._context)
                return handled
        except TimeoutError:
            return failed(f"It timed out after {hook.timeout:g} s.")
        except Exception as error:  # no hook, however it misbehaves, may take the chat down
            return failed(str(error) or type(error).__name__)


def _start_fields(hook: Hook, event: Event) -> dict[str, Any]:
    return {
        "id": os.urandom(8).hex(),
        "hook_id": hook.id,
        "label": hook.label,
        "event": event.name.value,
        "matcher": hook.matcher,
        "source": str(hook.source),
        "dialect": hook.dialect,
        "command": hook.summary,
        "session_id": event.chat.session_id,
        "agent": event.agent.name,
        "host": event.chat.host,
        "parent_id": event.agent.call_id,
        "tool": event.tool.name if event.tool else "",
        "call_id": event.tool.id if event.tool else "",
        "in_background": hook.in_background,
        "started_at": time.time(),
    }


def _since(began: float) -> float:
    return round(1000 * (time.perf_counter() - began), 2)


def amended(attempt: Attempt, **changes: Any) -> Attempt:
    return replace(attempt, answer=replace(attempt.answer, **changes))
