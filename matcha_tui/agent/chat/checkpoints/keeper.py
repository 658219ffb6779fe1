"""Opening and closing one chat's checkpoints. It blocks, so it is used from a thread."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hooks_core.support.places import Places
from matcha_tui.agent.chat.checkpoints.scanner import FileScanner, TooMuchError
from matcha_tui.agent.chat.checkpoints.store import Activity, VersionStore, drop_unused_stores


class CheckpointKeeper:
    def __init__(self, places: Places, chat: str, stopped: threading.Event) -> None:
        self.store = VersionStore(places.checkpoints / f"{places.chats.name}.sqlite")
        self.scanner = FileScanner(self.store, places, stopped)
        self._chat = chat
        self.why_unscanned = "this is your home folder" if places.home.is_relative_to(places.root) else ""
        """Why only the file tools' changes are kept; empty if all are."""
        drop_unused_stores(places.checkpoints)

    def close(self) -> None:
        self.scanner.close()
        self.store.close()

    def prepare(self) -> None:
        """Do the slow part of `begin` ahead of it, and find what the kernel's hints missed."""
        self.end()
        with self._look(everything=True, between_turns=True):
            pass

    def begin(self, id: str) -> None:
        self.end()
        with self._look(between_turns=True):
            self.store.open_checkpoint(id, self._chat)

    def include(self, paths: list[str], activity: Activity) -> None:
        """Keep files that are about to be changed, as if the checkpoint had begun with them."""
        with self.store.looking() as is_current:
            for before, _ in self.store.open_checkpoints(self._chat):
                for path in paths:
                    if not (is_current and self.scanner.covers(path)) and _is_keepable(path):
                        self.scanner.save(path, before)
            self.store.set_activity(self._chat, activity)
        if not is_current:
            self.store.look = -1  # the next scan must still catch up with the other Matcha

    def end(self, activity: Activity | None = None) -> None:
        """Close the open checkpoint, if any: this turn's, or one that a kill left."""
        if activity:
            self.store.set_activity(self._chat, activity)
        if still_open := self.store.open_checkpoints(self._chat):
            with self._look():
                for path in {path for _, done in still_open for path in done.named if _is_keepable(path)}:
                    self.scanner.save(path)
                self.store.close_checkpoints(self._chat)
                self.store.prune()

    @contextmanager
    def _look(self, *, everything: bool = False, between_turns: bool = False) -> Iterator[None]:
        if not self.why_unscanned:
            try:
                with self.store.looking() as is_current:
                    self.scanner.scan(is_current=is_current, everything=everything, new_roots=between_turns)
                    if between_turns:
                        self.scanner.apply_new_rules()
                    yield
                return
            except TooMuchError as error:
                self.why_unscanned, self.scanner.folders = str(error), {}
                self.scanner.close()
        with self.store.looking():
            yield


def _is_keepable(path: str) -> bool:
    return ".git" not in Path(path).parts and not os.path.isdir(path)
