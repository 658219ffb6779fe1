"""Turning the bus's facts into the chat's entries."""

from functools import singledispatchmethod

from hooks_core.domain.events import EventName, ToolCall
from hooks_core.domain.facts import Fact, HookFinished, HookStarted, Notice
from hooks_core.domain.runs import Outcome
from hooks_core.support.lazy_dataclass import lazy_dataclass
from matcha_tui.agent import facts
from matcha_tui.agent.facts import Ending, ToolStatus
from matcha_tui.ui.chat.entries import (
    ChatEntry,
    FoldedEntry,
    Greeting,
    HookUse,
    Note,
    ReplyEntry,
    ToolUse,
    UserEntry,
)

_LIVE_OUTPUT_CHARACTERS = 8_000


@lazy_dataclass(frozen=True)
class CommandOutput(Fact):
    """A slash command's result. It goes by the bus to keep its place among the other facts."""

    text: str


class ChatLog:
    def __init__(self) -> None:
        self.entries: list[ChatEntry] = []
        self.changed: set[ChatEntry] = set()
        """Entries whose content differs from when the view last emptied this."""
        self._tools: dict[str, ToolUse] = {}
        self._streams: dict[tuple[str, bool], ReplyEntry | FoldedEntry] = {}
        self._hooks: dict[str, HookUse] = {}
        self._prompt_hooks: list[ChatEntry] = []

    def add(self, entry: ChatEntry, *, parent_id: str = "", call_id: str = "") -> None:
        """Put `entry` after all else that belongs with its call, since calls can overlap."""
        entry.nested = bool(parent_id)
        entry.calls = tuple(filter(None, (parent_id, call_id)))
        self.entries.insert(self._place_for(entry.calls), entry)

    def call(self, call_id: str) -> ToolCall | None:
        return self._tools[call_id].call if call_id in self._tools else None

    def show_running(self, run_id: str) -> None:
        """Give a hook a row if it is still running."""
        if use := self._hooks.get(run_id):
            use.running = True
            self._add_hook(use)

    @singledispatchmethod
    def apply(self, fact: Fact) -> None:
        """Facts that the chat does not show change nothing."""

    @apply.register
    def _opened(self, fact: facts.ChatOpened) -> None:
        for held in (self._tools, self._streams, self._hooks, self._prompt_hooks):
            held.clear()
        self.entries = [] if fact.history else [Greeting()]
        for past in fact.history:
            self.apply(past)
        self.changed.clear()

    @apply.register
    def _notice(self, fact: Notice) -> None:
        self.add(Note(fact.text, fact.level))

    @apply.register
    def _command_output(self, fact: CommandOutput) -> None:
        self.add(Note(fact.text))

    @apply.register
    def _compacted(self, fact: facts.Compacted) -> None:
        self.add(FoldedEntry("Compacted to a summary", fact.summary))

    @apply.register
    def _turn_ended(self, fact: facts.TurnEnded) -> None:
        self._prompt_hooks.clear()
        if fact.ending is Ending.INTERRUPTED:
            self.add(Note("Stopped.", "stopped"))

    @apply.register
    def _user_message(self, fact: facts.UserMessage) -> None:
        # Its hooks ran before it joined the chat, but read better beneath it.
        place = len(self.entries)
        while place and self.entries[place - 1] in self._prompt_hooks:
            place -= 1
        self.entries.insert(place, UserEntry(fact.text))
        self._prompt_hooks.clear()

    @apply.register
    def _delta(self, fact: facts.ReplyDelta) -> None:
        entry = self._stream(fact.parent_id, fact.is_reasoning)
        entry.text += fact.text
        self.changed.add(entry)
        if not fact.is_reasoning and (reasoning := self._streams.get((fact.parent_id, True))):
            reasoning.streaming = False
            self.changed.add(reasoning)

    @apply.register
    def _discarded(self, fact: facts.ReplyDiscarded) -> None:
        self._end_reply(fact.parent_id, "", "")

    @apply.register
    def _replied(self, fact: facts.ReplyFinished) -> None:
        self._end_reply(fact.parent_id, fact.text, fact.reasoning)

    @apply.register
    def _tool_started(self, fact: facts.ToolStarted) -> None:
        self._tools[fact.call.id] = use = ToolUse(fact.call, fact.by_user)
        self.add(use, parent_id=fact.parent_id)
        use.calls += (fact.call.id,)

    @apply.register
    def _tool_running(self, fact: facts.ToolRunning) -> None:
        if use := self._tools.get(fact.call.id):
            use.call, use.running = fact.call, True
            self.changed.add(use)

    @apply.register
    def _tool_output(self, fact: facts.ToolOutput) -> None:
        if (use := self._tools.get(fact.call_id)) and use.running:
            use.printed = (use.printed + fact.text)[-_LIVE_OUTPUT_CHARACTERS:]
            self.changed.add(use)

    @apply.register
    def _tool_finished(self, fact: facts.ToolFinished) -> None:
        if use := self._tools.get(fact.call.id):
            use.call, use.running, use.status = fact.call, False, fact.status
            use.output, use.diff, use.shown, use.amount = fact.output, fact.diff, fact.shown, fact.amount
            if fact.status is not ToolStatus.INTERRUPTED:
                use.printed = ""
            self.changed.add(use)

    @apply.register
    def _hook_started(self, fact: HookStarted) -> None:
        self._hooks[fact.run.id] = HookUse(fact.run)

    @apply.register
    def _hook_finished(self, fact: HookFinished) -> None:
        run = fact.run
        use = self._hooks.pop(run.id, None)
        if use is None or not use.running:
            if run.kept:
                self._add_hook(HookUse(run))
        elif run.kept:
            use.run, use.running = run, False
            self.changed.add(use)
        else:
            self.entries.remove(use)
        if run.outcome in (Outcome.BLOCKED, Outcome.HALTED) and (tool := self._tools.get(run.call_id)):
            tool.explained = True
            self.changed.add(tool)

    def _add_hook(self, use: HookUse) -> None:
        self.add(use, parent_id=use.run.parent_id, call_id=use.run.call_id)
        if use.run.event == EventName.USER_PROMPT_SUBMIT:
            self._prompt_hooks.append(use)

    def _place_for(self, calls: tuple[str, ...]) -> int:
        known = next((call for call in reversed(calls) if call in self._tools), None)
        if known is None:
            return len(self.entries)
        return next(i for i in range(len(self.entries), 0, -1) if known in self.entries[i - 1].calls)

    def _stream(self, parent_id: str, is_reasoning: bool) -> ReplyEntry | FoldedEntry:
        key = (parent_id, is_reasoning)
        if key not in self._streams:
            title = "Reasoning" if is_reasoning else "Reply"
            entry = (
                FoldedEntry(title, is_markdown=not is_reasoning)
                if is_reasoning or parent_id
                else ReplyEntry()
            )
            entry.streaming = True
            self._streams[key] = entry
            self.add(entry, parent_id=parent_id)
        return self._streams[key]

    def _end_reply(self, parent_id: str, text: str, reasoning: str) -> None:
        for is_reasoning, whole in ((True, reasoning), (False, text)):
            if whole.strip():
                entry = self._stream(parent_id, is_reasoning)
                entry.text, entry.streaming = whole, False
                self.changed.add(entry)
            streamed = self._streams.pop((parent_id, is_reasoning), None)
            if streamed and not whole.strip():
                self.entries.remove(streamed)
