"""Showing text as it arrives, with no API key in it."""

from hooks_core.domain.bus import Bus
from hooks_core.domain.facts import Notice
from hooks_core.support.masking import api_keys, redact
from matcha_tui.agent.facts import ReplyDelta, ReplyDiscarded
from matcha_tui.agent.model.interface import Progress, Reply


class KeyFilter:
    """A key can be split between two pieces, so an end that could be the start of one waits for the next."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, piece: str) -> str:
        text = redact(self._held + piece)
        starts = (key[:n] for key in api_keys() for n in range(1, len(key)) if text.endswith(key[:n]))
        self._held = max(starts, key=len, default="")
        return text.removesuffix(self._held)

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held


class ReplyStream:
    """Publishes the pieces of one reply, and keeps them in case the rest never comes."""

    def __init__(self, bus: Bus, parent_id: str) -> None:
        self._bus, self._parent_id = bus, parent_id
        self._pieces: list[Progress] = []
        self._filter = KeyFilter()

    def add(self, progress: Progress) -> None:
        if progress.kind == "retry":
            self._pieces, self._filter = [], KeyFilter()
            self._bus.publish(ReplyDiscarded(self._parent_id))
        if progress.kind in ("retry", "notice"):
            if progress.text:
                self._bus.publish(Notice(progress.text, "warning"))
            return
        if self._pieces and self._pieces[-1].kind != progress.kind:
            self.flush()
        self._pieces.append(progress)
        self._publish(self._filter.feed(progress.text))

    def flush(self) -> None:
        self._publish(self._filter.flush())

    def so_far(self) -> Reply | None:
        return Reply(self._joined("text"), reasoning=self._joined("reasoning")) if self._pieces else None

    def _joined(self, kind: str) -> str:
        return "".join(piece.text for piece in self._pieces if piece.kind == kind)

    def _publish(self, text: str) -> None:
        if text:
            self._bus.publish(ReplyDelta(text, self._pieces[-1].kind == "reasoning", self._parent_id))
