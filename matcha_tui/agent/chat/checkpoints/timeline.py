"""What a transcript says of a chat's turns: which there are, and which were undone or rewound.

A transcript is only ever added to, so a position in its list of records names a moment for good.
"""

from dataclasses import replace

from hooks_core.domain.parts import text_of
from hooks_core.records import kinds
from hooks_core.support.lazy_dataclass import lazy_dataclass


def current_positions(records: list[kinds.Record]) -> list[int]:
    """The records that make up the chat now: not those that a rewind went back past."""
    positions, at = [], len(records) - 1
    while at >= 0:
        record = records[at]
        if isinstance(record, kinds.RestoreRecord) and record.chat_at is not None:
            at = min(record.chat_at, at)
        else:
            positions.append(at)
        at -= 1
    return positions[::-1]


def current_records(records: list[kinds.Record]) -> list[kinds.Record]:
    """What a rewound turn cost stays spent."""
    kept = set(current_positions(records))
    current = []
    for at, record in enumerate(records):
        if at in kept:
            current.append(record)
        elif isinstance(record, kinds.ReplyRecord | kinds.Cost) and record.cost:
            current.append(kinds.Cost(record.cost))
    return current


@lazy_dataclass(frozen=True)
class Moment:
    position: int
    text: str
    """The message, or the `!command`."""
    checkpoint: str = ""

    @property
    def turn(self) -> str:
        """A turn has a checkpoint for each message that joined it."""
        return self.checkpoint.partition(".")[0]


@lazy_dataclass(frozen=True)
class Undoing:
    checkpoint: str
    undid: tuple[str, ...] = ()
    chat_was_at: int | None = None
    has_files: bool = True


class Timeline:
    def __init__(self, records: list[kinds.Record]) -> None:
        self.messages = [
            Moment(at, text_of(record.parts))
            for at in current_positions(records)
            if isinstance(record := records[at], kinds.UserRecord)
        ]
        self.undoings: list[Undoing] = []
        """What /redo can take back, the last first. One that a kill cut short has undone no turn yet."""
        turns, text = [], ""
        for at, record in enumerate(records):
            match record:
                case kinds.UserRecord(parts):
                    text = text_of(parts)
                case kinds.UserCall(input={"command": str(command)}):
                    text = f"!{command}"
                case kinds.CheckpointRecord(id, is_undo=False):
                    turns.append(Moment(at, text, id))
                case kinds.CheckpointRecord(id) if self.undoings and self.undoings[-1].checkpoint == id:
                    # A redo has begun. If a kill ends it, both /undo and /redo must still work.
                    self.undoings[-1] = replace(self.undoings[-1], undid=())
                case kinds.CheckpointRecord(id):
                    self.undoings.append(Undoing(id))
                case kinds.RestoreRecord(id, undid, chat_at, is_redo):
                    self.undoings = [each for each in self.undoings if each.checkpoint != id]
                    if not is_redo:
                        self.undoings.append(Undoing(id, undid, None if chat_at is None else at, bool(undid)))
        undone = {id for undoing in self.undoings for id in undoing.undid}
        self.turns = [turn for turn in turns if turn.checkpoint not in undone]
        """Those that could have changed files, and are not undone."""
