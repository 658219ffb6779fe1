"""Opening a new chat, or a stored one."""

from hooks_core.domain.bus import Bus
from hooks_core.domain.facts import Fact, Notice
from hooks_core.records.transcript import Transcript, find_chat, new_chat_id
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from matcha_tui.agent.chat.conversation import Conversation
from matcha_tui.agent.facts import ReplyFinished


@lazy_dataclass(frozen=True)
class OpenedChat:
    conversation: Conversation
    past: tuple[Fact, ...] = ()
    notices: tuple[Notice, ...] = ()

    @property
    def last_reply(self) -> str:
        replies = (fact for fact in reversed(self.past) if isinstance(fact, ReplyFinished))
        return next((reply.text for reply in replies if reply.text and not reply.parent_id), "")


def new_chat(bus: Bus, places: Places) -> OpenedChat:
    id = new_chat_id()
    return OpenedChat(Conversation(bus, id, places.chats / f"{id}.jsonl"))


def resumed_chat(bus: Bus, places: Places, id: str) -> OpenedChat:
    """Raises MatchaError."""
    from matcha_tui.agent.chat.checkpoints.timeline import current_records
    from matcha_tui.agent.chat.restore import LOST_RESULT, Restored

    path = find_chat(places, id)
    transcript, records = Transcript.reopen(path)
    restored = Restored(current_records(records), path.parent)
    conversation = Conversation(
        bus, transcript.session_id, transcript.path, resumed=(transcript, restored.history)
    )
    for call_id in restored.lost_calls:
        conversation.store_lost_result(call_id, LOST_RESULT)
    notices = []
    if transcript.path != path:
        notices.append(Notice("Another Matcha has that chat open, so this one goes on in a copy of it."))
    if lost := [what if n == 1 else f"{what} ({n:,} times)" for what, n in restored.left_out.items()]:
        notices.append(Notice(f"Left out of the resumed chat: {', '.join(lost)}.", "warning"))
    return OpenedChat(conversation, tuple(restored.facts), tuple(notices))
