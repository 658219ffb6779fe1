"""Opening and closing one chat's checkpoints. It blocks, so it is used from a thread."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hooks_core.support.places import Places
from matcha_tui.agent.chat.checkpoints.scanner import FileScanner, TooMuchError
from matcha_tui.agent.chat.checkpoints.store import CLOCK_SLACK, Activity, VersionStore, drop_unused_stores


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

    def begin(self, id: str, named: list[str], seconds: float) -> None:
        """`named` are about to be changed. Until told more, it takes tools to run for `seconds`."""
        self.end()
        with self._look(between_turns=True):
            now = time.time()
            self.store.open_checkpoint(id, self._chat, Activity([(now - CLOCK_SLACK, now + seconds)], named))
            self._save(named)

    def catch_up(self, activity: Activity) -> None:
        """Look between two calls, so that what the user saves meanwhile is a change of its own."""
        store = self.store
        with self._look():
            for before, done in store.open_checkpoints(self._chat):
                self._save(done.named)
                # No scan may reach a newly named file, so it is kept as if the checkpoint had begun with it.
                new = set(activity.named).difference(done.named)
                self._save((path for path in new if store.state(path) == store.state(path, before)), before)
            store.set_activity(self._chat, activity)

    def end(self, activity: Activity | None = None) -> None:
        """Close the open checkpoint, if any: this turn's, or one that a kill left."""
        if activity:
            self.store.set_activity(self._chat, activity)
        if still_open := self.store.open_checkpoints(self._chat):
            with self._look():
                self._save({path for _, done in still_open for path in done.named})
                self.store.close_checkpoints(self._chat)
                self.store.prune()

    def _save(self, paths: Iterable[str], look: int | None = None) -> None:
        for path in paths:
            if ".git" not in Path(path).parts and not os.path.isdir(path):
                self.scanner.save(path, look)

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
