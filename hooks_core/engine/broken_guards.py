"""Asking a person what to do about a guard that is not doing its job."""

from dataclasses import replace

from hooks_core.domain.bus import Bus
from hooks_core.domain.events import Event
from hooks_core.domain.facts import Notice
from hooks_core.domain.hook import Hook, State
from hooks_core.domain.matching import MatcherError
from hooks_core.domain.questions import REFUSE, Approver, Choice, Question, Section
from hooks_core.domain.tools import GREP
from hooks_core.engine.answer_limits import failing_closed
from hooks_core.engine.runner import Attempt, Runner
from hooks_core.engine.selection import mismatch
from hooks_core.sources.catalog import Catalog
from hooks_core.sources.preferences import changing_preferences
from hooks_core.sources.resolve import InactiveGuard
from hooks_core.sources.trust.review import Trust
from hooks_core.support.errors import HookError
from hooks_core.support.masking import redact
from hooks_core.support.text import tail

REVIEW = Choice("review", "Review it", "r")
GO_WITHOUT = Choice("go_without", "Go on without it for this chat", "g", lasting=True)
TRUST = Choice("trust", "Trust this change", "t", lasting=True)
NOT_NOW = replace(REFUSE, label="Not now")
GO_ONCE = Choice("go_once", "Go on once", "g")
RETRY = Choice("retry", "Retry", "r")
DISABLE = Choice("disable", "Disable it", "d", lasting=True)


class BrokenGuards:
    def __init__(self, catalog: Catalog, trust: Trust, runner: Runner, approver: Approver, bus: Bus) -> None:
        self._catalog, self._trust, self._runner = catalog, trust, runner
        self._approver, self._bus = approver, bus
        self._waived: set[tuple[str, str]] = set()

    async def objection(self, event: Event) -> str:
        """Settle each changed guard that the event would have fired. Returns why it must not go on, if so."""
        while inactive := next(
            (d for d in self._catalog.resolution.inactive_guards if self._is_missed(d, event)), None
        ):
            choice = await self._approver.ask(self._changed_question(inactive, event))
            if choice == GO_WITHOUT.id:
                self._waived.add((event.chat.session_id, inactive.reviewed.id))
            elif choice == REVIEW.id:
                await self._review(inactive)
            else:
                where = self._catalog.places.short(inactive.reviewed.source)
                if inactive.is_lost:
                    return (
                        f"The guard {inactive.reviewed.label} ({where}) did not run. {inactive.reason} "
                        "It runs again once it is put back."
                    )
                return (
                    f"The trusted hook {inactive.reviewed.label} ({where}) did not run. {inactive.reason} "
                    "It runs again once it is reviewed with /hooks-trust."
                )
        return ""

    async def rescue(self, attempt: Attempt, event: Event) -> Attempt:
        """`onFailure: "ask"`: go on once, retry, disable the hook, or refuse."""
        hook = attempt.hook
        while attempt.answer.failure:
            choice = await self._approver.ask(self._failed_question(attempt, event))
            if choice == RETRY.id and self._catalog.still_holds(hook):
                self._runner.record(attempt, event)
                attempt = await self._runner.attempt(hook, event)
            elif choice == RETRY.id:
                self._bus.publish(
                    Notice("Its script changed, so it needs review before it runs again.", "warning")
                )
            elif choice in (GO_ONCE.id, DISABLE.id):
                if choice == DISABLE.id:
                    self._disable(hook)
                break
            else:
                why = f"The hook {hook.label} failed, and nobody agreed to go on without it"
                return replace(attempt, answer=failing_closed(attempt.answer, event, why))
        return attempt

    def _is_missed(self, inactive: InactiveGuard, event: Event) -> bool:
        reviewed = inactive.reviewed
        if event.name != reviewed.event or (event.chat.session_id, reviewed.id) in self._waived:
            return False
        if event.tool and event.tool.name == GREP and reviewed.condition.startswith(("Read(", "read_file(")):
            return True  # it would have kept files out of the results
        # The reviewed matcher counts too, or narrowing it would be a way to disarm the guard.
        versions = [hook for hook in (reviewed, inactive.current) if hook and hook.state is not State.INVALID]
        places = self._catalog.places
        try:
            return any(event.name in hook.triggers and not mismatch(hook, event, places) for hook in versions)
        except MatcherError:
            return True

    def _changed_question(self, inactive: InactiveGuard, event: Event) -> Question:
        hook = inactive.reviewed
        sections = (
            Section("Hook", f"{hook.event} · {hook.label}"),
            Section("", inactive.reason, "warning"),
            Section("File", self._catalog.places.short(hook.source)),
        )
        choices = (REVIEW, GO_WITHOUT, REFUSE) if inactive.current else (GO_WITHOUT, REFUSE)
        title = (
            "A guard is gone. Go on without it?"
            if inactive.is_lost
            else "A trusted hook has changed. Review it?"
        )
        return Question("guard", title, sections, choices, _call_id(event))

    async def _review(self, inactive: InactiveGuard) -> None:
        review = self._trust.review()
        item = review.item_of(inactive.current) if inactive.current else None
        if item is None:  # it changed again while the question was open
            return
        file = Section("File", self._catalog.places.short(item.file))
        sections = (*item.sections, file, Section("", review.caveat))
        question = Question("trust", "Trust this change?", sections, (TRUST, NOT_NOW))
        if await self._approver.ask(question) == TRUST.id:
            try:
                self._trust.grant(replace(review, items=(item,), removed=()))
            except HookError as error:
                self._bus.publish(Notice(str(error), "error"))

    def _failed_question(self, attempt: Attempt, event: Event) -> Question:
        sections = [
            Section("Hook", f"{event.name} · {attempt.hook.label}"),
            Section("", redact(attempt.answer.failure), "warning"),
            Section("Stderr", tail(redact(attempt.output.stderr.strip()), 2000)),
        ]
        shown = tuple(section for section in sections if section.text)
        title = "A hook failed. Go on without it?"
        choices = (
            (GO_ONCE, RETRY, REFUSE) if attempt.hook.origin.managed else (GO_ONCE, RETRY, DISABLE, REFUSE)
        )
        return Question("guard", title, shown, choices, _call_id(event))

    def _disable(self, hook: Hook) -> None:
        try:
            with changing_preferences(self._catalog.places) as preferences:
                preferences.switches[hook.id] = False
        except HookError as error:
            self._bus.publish(Notice(str(error), "error"))
        self._catalog.reload()


def _call_id(event: Event) -> str:
    return event.tool.id if event.tool else ""
