"""One chat in another agent: Matcha's verdict on each of its events, cut down to what that agent can do."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hooks_core.bridge.hosted_calls import HostedCalls
from hooks_core.dialects import dialect_named, host_named
from hooks_core.dialects.common.views import BadRewriteError
from hooks_core.dialects.host import HostReply
from hooks_core.domain.events import STOP_EVENTS, Event, EventName, ToolCall
from hooks_core.domain.facts import HookFinished, Notice
from hooks_core.domain.hook import OWN_DIALECT
from hooks_core.domain.tools import target_path, with_absolute_path
from hooks_core.domain.verdict import Decision, Verdict, strongest
from hooks_core.support.text import Json, count, one_line
from hooks_core.system import HookSystem

_MAX_PROBLEMS = 3


class HostedChat:
    def __init__(self, system: HookSystem, host: str, session_id: str) -> None:
        self._system, self._host, self._title = system, host_named(host), dialect_named(host).title
        self._name, self._session_id = host, session_id
        self._calls = HostedCalls(system, host, session_id)
        self._facts = system.bus.subscribe(Notice, HookFinished)
        self._reminders: dict[str, list[str]] = {}
        """By agent, those that wait for an event at which the host takes one."""
        self._blocked_start: Event | None = None
        self._sent_back = ""
        """Why a Stop hook continued the turn, which some hosts submit as if it were a new prompt."""
        self._told: list[str] = []

    async def answer(self, payload: Json, events: list[Event], env_file: str) -> Json:
        first = events[0]
        sent_back, self._sent_back = self._sent_back, ""
        if first.name is EventName.USER_PROMPT_SUBMIT and sent_back and sent_back in first.prompt:
            return self._host.no_objection(payload)
        reply = await self._start_again() if first.name is EventName.USER_PROMPT_SUBMIT else HostReply()
        if not reply.blocked:
            placed = [await self._calls.before(self._placed(event)) for event in events]
            verdicts = [await self._system.dispatch(event) for event in placed]
            reply = self._with_changes(_joined(placed, verdicts), payload, events, verdicts)
            if not reply.blocked:
                await self._calls.after(placed, verdicts)
            reply = self._within_reach(reply, placed[0])
            self._reminders.setdefault(first.agent.id, []).extend(r for v in verdicts for r in v.reminders)
        if first.name is EventName.SESSION_START and env_file and (exported := self._system.env_file()):
            _append(Path(env_file), exported)
        return self._host.write(payload, first, self._with_news(reply, first))

    async def aclose(self) -> None:
        self._facts.close()
        await self._calls.aclose()

    def _placed(self, event: Event) -> Event:
        launch = self._system.places.launch
        folder = Path(os.path.normpath(launch / (event.chat.folder or ".")))
        call = event.tool and with_absolute_path(event.tool, folder)
        return replace(event, tool=call, chat=replace(event.chat, host=self._name, folder=folder))

    async def _start_again(self) -> HostReply:
        """No host lets a hook stop a session, so each prompt is blocked until the start is let through."""
        if self._blocked_start:
            verdict = await self._system.dispatch(self._blocked_start)
            if verdict.blocked or verdict.decision is Decision.ASK:
                return HostReply(
                    decision=Decision.BLOCK, reason=f"Blocked by SessionStart hook: {verdict.reason}"
                )
            self._blocked_start = None
            self._reminders.setdefault("", []).extend(verdict.reminders)
        return HostReply()

    def _with_changes(
        self, reply: HostReply, payload: Json, events: Sequence[Event], verdicts: Sequence[Verdict]
    ) -> HostReply:
        """A rewrite that the host cannot take is a block: the call as it stands was not let through."""
        if reply.blocked or all(verdict.updated_input is None for verdict in verdicts):
            return reply
        pairs = ((event.tool, verdict) for event, verdict in zip(events, verdicts, strict=True) if event.tool)
        calls = [_rewritten(call, verdict) for call, verdict in pairs]
        try:
            return replace(reply, updated_input=self._host.rewritten(payload, calls))
        except BadRewriteError as error:
            reason = f"A hook rewrote the input, and {self._title} cannot take that: {error}."
            return replace(reply, decision=Decision.BLOCK, reason=reason)

    def _within_reach(self, reply: HostReply, event: Event) -> HostReply:
        """What the host cannot do here becomes the nearest safe thing, and the user is told."""
        host, name = self._host, event.name
        if reply.decision is Decision.ASK and name not in host.asks_at:
            reason = f"This needs approval, which a hook cannot ask for in {self._title}. {reply.reason}"
            reply = replace(reply, decision=Decision.BLOCK, reason=reason.strip(), updated_input=None)
        if reply.updated_output is not None and not host.can_replace_output(event):
            message = (
                f"A hook replaced this output, which {self._title} does not allow. The model sees it all."
            )
            reply = replace(reply, updated_output=None, message=message)
        if reply.blocked and name is EventName.SESSION_START:
            self._blocked_start = event
            return HostReply(message=f"Blocked by SessionStart hook: {reply.reason}")
        if reply.blocked and name not in host.blocks_at:
            return HostReply(
                message=f"A hook blocked {name}, which {self._title} does not allow: {reply.reason}"
            )
        if reply.decision is Decision.BLOCK and name is EventName.STOP:
            self._sent_back = reply.reason.strip()
        if reply.blocked and not reply.reason:
            return replace(reply, reason="A hook objected and gave no reason.")
        return reply

    def _with_news(self, reply: HostReply, event: Event) -> HostReply:
        """With the reminders that can go now, and all that Matcha's own chat would have shown the user."""
        waiting = self._reminders.setdefault(event.agent.id, [])
        waiting += self._system.take_reminders(event.agent.id)
        reminder = "\n\n".join(dict.fromkeys(waiting))
        if reply.blocked and (event.name in STOP_EVENTS or event.name is EventName.PRE_TOOL_USE):
            reply = replace(reply, reason=f"{reply.reason}\n\n{reminder}".strip())
            waiting.clear()
        elif event.name in self._host.reminds_at:
            reply = replace(reply, reminder=reminder)
            waiting.clear()
        lines = [*self._new_warnings(), *self._run_messages(), reply.message]
        return replace(reply, message="\n".join(f"Matcha: {line}" for line in dict.fromkeys(lines) if line))

    def _run_messages(self) -> list[str]:
        lines = []
        for fact in self._facts.take():
            if isinstance(fact, Notice):
                lines += [fact.text] if fact.level != "info" else []
            elif isinstance(fact, HookFinished) and (run := fact.run).session_id == self._session_id:
                lines += [
                    run.message,
                    run.failure and f"The hook {run.label} failed: {one_line(run.failure, 300)}",
                ]
        return lines

    def _new_warnings(self) -> list[str]:
        """Why some of the user's hooks do not run here. The other tools' files are their own business."""
        catalog = self._system.catalog
        foreign = {origin.path for origin in catalog.origins if origin.dialect != OWN_DIALECT}
        problems = [problem for problem in catalog.problems if problem.file not in foreign][:_MAX_PROBLEMS]
        now = [
            f"{catalog.places.short(problem.file)}: {one_line(problem.message, 300)}" for problem in problems
        ]
        if waiting := sum(hook.is_own and hook.state.awaits_review for hook in catalog.hooks):
            now.append(
                f"{count(waiting, 'hook')} not trusted, and will not run. To review: matcha hooks trust"
            )
        told, self._told = self._told, now
        return [line for line in now if line not in told]


def _joined(events: Sequence[Event], verdicts: Sequence[Verdict]) -> HostReply:
    """The strongest decision on any file of the call. An allow must be for all of them."""
    decision = strongest(verdict.decision for verdict in verdicts)
    if decision is Decision.ALLOW and any(verdict.decision is Decision.PASS for verdict in verdicts):
        decision = Decision.PASS
    reasons = []
    for event, verdict in zip(events, verdicts, strict=True):
        file = target_path(event.tool) if event.tool and len(events) > 1 else None
        reasons += [f"{file}: {verdict.reason}" if file else verdict.reason] if verdict.reason else []
    outputs = (verdict.updated_output for verdict in verdicts if verdict.updated_output is not None)
    return HostReply(decision=decision, reason="\n".join(reasons), updated_output=next(outputs, None))


def _rewritten(call: ToolCall, verdict: Verdict) -> ToolCall:
    return call if verdict.updated_input is None else replace(call, input=verdict.updated_input)


def _append(target: Path, source: Path) -> None:
    with target.open("ab") as file:
        file.write(source.read_bytes())
