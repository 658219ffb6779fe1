"""What /diff, /undo, /rewind and /redo do. Each runs between turns, and raises MatchaError."""

import asyncio
import math
import os
from typing import TYPE_CHECKING, Literal

from hooks_core.domain.events import PermissionMode
from hooks_core.domain.questions import ALLOW, REFUSE, Choice, Question, Section
from hooks_core.records import kinds
from hooks_core.records.lines import Reader
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import count, listed, one_line
from matcha_tui.agent.chat.checkpoints import wording
from matcha_tui.agent.chat.checkpoints.reverting import ChangeSet, Rewrite, apply, net_changes, plan_reversal
from matcha_tui.agent.chat.checkpoints.scanner import IGNORED
from matcha_tui.agent.chat.checkpoints.store import FileChange
from matcha_tui.agent.chat.checkpoints.timeline import Moment, Timeline
from matcha_tui.agent.loop.actor import Actor

if TYPE_CHECKING:
    from matcha_tui.agent.chat.checkpoints.keeper import CheckpointKeeper

Scope = Literal["files", "chat", "both"]
_FILES = Choice("files", "Files only", "f")
_CHAT = Choice("chat", "Chat only", "c")
_FORCE = Choice("force", "Overwrite those too", "o")
_CANCEL = Choice(REFUSE.id, "Cancel", REFUSE.key)
_GONE = (
    "That turn's checkpoint is not kept: it is too old, or could not be saved. `/rewind N chat` needs none."
)


@lazy_dataclass(frozen=True)
class UndoOutcome:
    text: str
    chat_moved: bool = False
    """The chat must be read from its transcript again."""
    prompt: str = ""
    """The message that was taken back."""


@lazy_dataclass(frozen=True)
class _Request:
    title: str
    about: Section
    checkpoints: list[str]
    chat_at: int | None = None
    force: bool = False
    prompt: str = ""
    redone: str = ""
    """The undo that this takes back."""


class Undo:
    def __init__(self, actor: Actor) -> None:
        self._state, self._conversation = actor.state, actor.conversation
        self._checkpoints, self._places = actor.checkpoints, actor.state.hooks.places

    async def timeline(self) -> Timeline:
        path = self._conversation.path
        try:
            return await asyncio.to_thread(lambda: Timeline(Reader(path).read_all(path.read_bytes())))
        except OSError as error:
            raise MatchaError(f"The chat cannot be read from {path}: {error.strerror}.") from error

    async def diff(self, *, whole_chat: bool) -> list[Section]:
        timeline = await self.timeline()
        turns = timeline.turns if whole_chat else await self._last_turn(timeline)

        def describe(keeper: "CheckpointKeeper") -> list[Section]:
            keeper.end()
            found = [keeper.store.changes(turn.checkpoint) for turn in turns]
            net = net_changes(
                keeper.store, [each for some in found for each in some or () if not each.by_others]
            )
            older = [Section("", "Older turns are no longer kept.", "warning")] if None in found else []
            return [*wording.diff_sections(net.rewrites, self._places), *self._left_out(net, keeper), *older]

        sections = await self._checkpoints.use(describe) if turns else []
        return [Section("Turn", one_line(turns[0].text)), *sections] if turns and not whole_chat else sections

    async def undo(self, *, force: bool) -> UndoOutcome:
        if not (turn := await self._last_turn(await self.timeline())):
            raise MatchaError(f"There is nothing to undo. {self.limits}")
        about, checkpoints = Section("Turn", one_line(turn[0].text)), [part.checkpoint for part in turn]
        return await self._restore(_Request("Undo this turn's changes?", about, checkpoints, force=force))

    async def rewind(self, number: int | None, scope: Scope, *, force: bool) -> UndoOutcome:
        """Go back to before a message, counted from 1; None for the last."""
        timeline = await self.timeline()
        messages = timeline.messages
        if not 0 < (number := len(messages) if number is None else number) <= len(messages):
            raise MatchaError(f"This chat has {count(len(messages), 'message')}. /rewind lists them.")
        message = messages[number - 1]
        later = [turn.checkpoint for turn in timeline.turns if turn.position > message.position]
        request = _Request(
            {"files": "Rewind the files?", "chat": "Rewind the chat?"}.get(scope, "Rewind files and chat?"),
            Section("To before", one_line(message.text)),
            [] if scope == "chat" else later,
            None if scope == "files" else message.position,
            force,
            message.text,
        )
        return await self._restore(request)

    async def redo(self) -> UndoOutcome:
        timeline = await self.timeline()
        if not timeline.undoings:
            raise MatchaError("There is no /undo or /rewind to take back.")
        last = timeline.undoings[-1]
        chat_at, what = last.chat_was_at, "The files and the chat come back as they were."
        if chat_at is None or any(message.position > chat_at for message in timeline.messages):
            chat_at, what = None, "The files come back as they were. The chat stays as it is."
        checkpoints = [last.checkpoint] if last.has_files else []
        title = "Take back the last undo?"
        return await self._restore(
            _Request(title, Section("", what), checkpoints, chat_at, redone=last.checkpoint)
        )

    @property
    def limits(self) -> str:
        return wording.NOT_COVERED if self._checkpoints.enabled else "Checkpoints are off in config.toml."

    async def _last_turn(self, timeline: Timeline) -> list[Moment]:
        """The parts of the last that changed a file. One that only made caches is passed over."""

        def find(keeper: "CheckpointKeeper") -> list[Moment]:
            keeper.end()
            for last in reversed(timeline.turns):
                for change in _changes(keeper, [last.checkpoint]):
                    if not change.by_others and (change.before.mode or change.after.left_out != IGNORED):
                        return [part for part in timeline.turns if part.turn == last.turn]
            return []

        return await self._checkpoints.use(find) if timeline.turns else []

    async def _restore(self, request: _Request) -> UndoOutcome:
        def prepare(keeper: "CheckpointKeeper") -> tuple[ChangeSet, list[Section]]:
            keeper.end()
            plan = plan_reversal(keeper.store, _changes(keeper, request.checkpoints))
            return plan, self._left_out(plan, keeper)

        plan, left_out = await self._checkpoints.use(prepare) if request.checkpoints else (ChangeSet(), [])
        answer = await self._ask(request, plan, left_out)
        if answer == REFUSE.id and self._state.approver.unattended:
            raise MatchaError("Nobody is here to approve it. Add --permission-mode full-access.")
        if answer == REFUSE.id:
            return UndoOutcome("Nothing was put back.")
        if answer == _CHAT.id:
            plan, left_out = ChangeSet(), []
        is_forced = request.force or answer == _FORCE.id
        rewrites, kept = (
            (plan.rewrites + plan.conflicts, []) if is_forced else (plan.rewrites, plan.conflicts)
        )
        chat_at = None if answer == _FILES.id else request.chat_at
        undid = () if answer == _CHAT.id or request.redone else tuple(request.checkpoints)
        if not (undid or request.redone) and chat_at is None:
            return UndoOutcome("No file has changed since then.")
        id = request.redone or os.urandom(8).hex()
        failed = await self._write(id, rewrites, is_redo=bool(request.redone)) if undid or rewrites else {}
        self._conversation.add_record(kinds.RestoreRecord(id, undid, chat_at, bool(request.redone)))
        self._state.hooks.reload_if_stale()
        done = [
            self._places.short(each.path) for each in wording.files_of(rewrites) if each.path not in failed
        ]
        lines = [f"Put back {count(len(done), 'file')}: {listed(done)}." if done else "No file changed."]
        lines += [] if chat_at is None else ["The chat is put back."]
        if names := self._names(kept):
            how = "" if request.redone else " To overwrite: /redo, then the same command with force."
            lines.append(f"Kept, so that no other work is lost: {names}.{how}")
        lines += [f"Not put back: {wording.with_reasons(failed, self._places)}."] if failed else []
        lines += [f"{section.label}: {section.text}" for section in left_out]
        lines += [wording.NOT_COVERED] if undid else []
        lines += [] if request.redone else ["/redo takes this back."]
        if chat_at is not None:
            return UndoOutcome("\n".join(lines), chat_moved=True, prompt=request.prompt)
        if done:
            verb = "restored your undone changes to" if request.redone else "undid your changes to"
            self._conversation.tell(f"The user {verb} {listed(done)}.")
        return UndoOutcome("\n".join(lines))

    async def _ask(self, request: _Request, plan: ChangeSet, left_out: list[Section]) -> str:
        if self._state.mode is PermissionMode.FULL_ACCESS:
            return ALLOW.id
        has_files, can_split = bool(plan.rewrites or plan.conflicts), request.chat_at is not None
        choices = [Choice(ALLOW.id, "Put back", ALLOW.key)]
        choices += [_FILES, _CHAT] if has_files and can_split and not request.redone else []
        sections = [request.about, *left_out]
        diffs = await asyncio.to_thread(wording.diff_sections, plan.rewrites, self._places)
        if names := self._names(plan.conflicts):
            fate = "It will be overwritten" if request.force else "It stays as it is"
            sections.append(Section("Other work is in", f"{names}. {fate}.", "warning"))
            if not request.redone:
                choices += [] if request.force else [_FORCE]
                diffs += [Section("", "If overwritten:", "warning")]
                diffs += await asyncio.to_thread(wording.diff_sections, plan.conflicts, self._places)
        sections += diffs or [Section("", "No file changes.")]
        return await self._state.approver.ask(
            Question("mode", request.title, tuple(sections), (*choices, _CANCEL))
        )

    async def _write(self, id: str, rewrites: list[Rewrite], *, is_redo: bool) -> dict[str, str]:
        """All that is overwritten is on disk in the store first. A redo overwrites only what is there."""

        def keep(keeper: "CheckpointKeeper") -> None:
            keeper.begin(id, [each.path for each in rewrites], math.inf)
            keeper.store.flush()

        def write(keeper: "CheckpointKeeper") -> dict[str, str]:
            failed = apply(rewrites)
            keeper.end()
            return failed

        if not is_redo:
            await self._checkpoints.use(keep)
        self._conversation.add_record(kinds.CheckpointRecord(id, is_undo=True))
        return await self._checkpoints.use(write)

    def _names(self, rewrites: list[Rewrite]) -> str:
        return listed(self._places.short(each.path) for each in wording.files_of(rewrites))

    def _left_out(self, changes: ChangeSet, keeper: "CheckpointKeeper") -> list[Section]:
        texts = [wording.with_reasons(changes.left_out, self._places)] if changes.left_out else []
        texts += [f"the shell's changes ({keeper.why_unscanned})"] if keeper.why_unscanned else []
        return [Section("Not covered", f"{', '.join(texts)}.", "warning")] if texts else []


def _changes(keeper: "CheckpointKeeper", checkpoints: list[str]) -> list[FileChange]:
    changes: list[FileChange] = []
    for id in checkpoints:
        if (found := keeper.store.changes(id)) is None:
            raise MatchaError(_GONE)
        changes += found
    return changes
