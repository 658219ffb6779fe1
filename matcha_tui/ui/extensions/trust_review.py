"""Showing what a project wants to run, and trusting exactly that."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.events import Key

from hooks_core.domain.questions import Section
from hooks_core.sources.trust.review import ReviewItem
from hooks_core.system import HookSystem
from matcha_tui.ui.cards.guard import wait_while_deaf
from matcha_tui.ui.extensions.parts.dialog import HooksDialog, yes_or_no
from matcha_tui.ui.extensions.parts.sheet import Block, Sheet, indented, marked, section, stacked
from matcha_tui.ui.widgets.typeset import hanging
from matcha_tui.ui.widgets.wording import ATTENTION, BROKEN, DONE, MUTED, WARNING, Mark, dotted, text

_MARKS = {"changed": ATTENTION, "new": Mark("+", WARNING), "unchanged": DONE}
"""In the order of the review: what most needs reading comes first."""
_OVERVIEW_FROM = 3
_ALWAYS = "Whatever is added or changed in this folder, or in any below it, will run with no review."


class TrustReviewScreen(HooksDialog[str]):
    """Dismissed with a line that says what was done, or with None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "trust", "trust"),
        Binding("a", "trust_always", "trust always"),
        Binding("r", "revoke", "revoke"),
        Binding("n", "close", "not now"),
        Binding("escape", "close", show=False),
    ]

    def __init__(self, hooks: HookSystem) -> None:
        super().__init__(hooks, f"Trust {hooks.places.short(hooks.places.root)}?")
        # It is never read again: a grant covers what was on the screen, whatever the files hold by then.
        self.review = hooks.trust.review()
        self.listening = False

    def compose_body(self) -> ComposeResult:
        yield Sheet(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        review = self.review
        if review.problem:
            yield marked(BROKEN, review.problem)
        if review.always:
            yield marked(
                DONE, f"{self.hooks.places.short(review.always)} is always trusted, whatever changes."
            )
        if review.items:
            totals = Counter[str](item.status for item in review.items)
            summary = dotted(*(f"{totals[status]:,} {status}" for status in _MARKS if totals[status]))
            yield stacked(text(summary, "bold"), text(review.caveat, MUTED))
        else:
            yield text("This project declares no hooks, servers or agents, so there is nothing to review.")
        items = [item for status in _MARKS for item in review.items if item.status == status]
        if len(waiting := [item for item in items if item.status != "unchanged"]) >= _OVERVIEW_FROM:
            yield stacked(*map(_title, waiting), text("Each follows in full.", MUTED))
        yield from map(self._item, items)
        yield stacked(*(text(f"- removed: {title}", MUTED) for title in review.removed_titles))

    def _item(self, item: ReviewItem) -> Block:
        return stacked(
            _title(item, "bold"),
            indented(stacked(text(self.hooks.places.short(item.file), MUTED), *map(section, item.sections))),
        )

    def on_screen_resume(self) -> None:
        self._stop_listening()

    def on_key(self, event: Key) -> None:
        """Typing puts off the moment when keys count, so a stray y among other letters grants nothing."""
        if event.is_printable and not (self.listening and event.key in self.active_bindings):
            self._stop_listening()

    def _stop_listening(self) -> None:
        self.listening = False
        self.refresh_bindings()
        self._listen_soon()

    @work(exclusive=True, group="guard")
    async def _listen_soon(self) -> None:
        await wait_while_deaf()
        self.listening = True
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "trust" and not (self.review.items or self.review.removed or self.review.problem):
            return False
        return self.listening or None

    def action_trust(self) -> None:
        with self.reporting_errors():
            self.hooks.trust.grant(self.review)
            late = len(self.hooks.catalog.awaiting_review)
            rest = f" {late:,} changed meanwhile, and must be reviewed again." if late else ""
            self.finish(f"Trusted what you reviewed.{rest}")

    @work(exclusive=True)
    async def action_trust_always(self) -> None:
        folder = self.hooks.places.short(self.hooks.places.root)
        sections = (Section("Folder", folder), Section("", _ALWAYS, "warning"))
        if await self.confirm(
            yes_or_no("trust", "Always trust this folder?", sections, "Trust always", "Back")
        ):
            with self.reporting_errors():
                self.hooks.trust.grant(self.review, always=True)
                self.finish(f"{folder} is always trusted, whatever changes in it.")

    def action_revoke(self) -> None:
        with self.reporting_errors():
            folders = ", ".join(map(self.hooks.places.short, self.hooks.trust.revoke()))
            self.finish(f"No longer trusted: {folders}" if folders else "This folder was not trusted.")


def _title(item: ReviewItem, style: str = "") -> Block:
    return partial(hanging, _MARKS[item.status].before(f"{item.status} "), text(item.title, style))
