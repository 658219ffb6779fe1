"""Live reload: noticing that a file which the catalog read has changed."""

import asyncio
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hooks_core.sources.catalog import Catalog
from hooks_core.support.places import real_paths

# Some file systems send no events, and a limit on watches can refuse ours, so also look this often.
POLL_SECONDS = 1
# With many plugins, setting up the watches would hold up the first request.
_FIRST_WAIT_SECONDS = 0.5


async def watch(catalog: Catalog, refresh: Callable[[], None]) -> None:
    """Call `refresh` whenever the catalog may be out of date. Runs until cancelled."""
    listener = _Listener()
    try:
        await asyncio.sleep(_FIRST_WAIT_SECONDS)
        refresh()
        while True:
            listener.follow(catalog.watched)
            while not (await listener.hears_within(POLL_SECONDS) or catalog.is_stale()):
                pass
            refresh()
    finally:
        await listener.aclose()


class _Listener:
    """watchfiles in a thread of its own, started again whenever other folders need watching."""

    def __init__(self) -> None:
        self._loop, self._touched = asyncio.get_running_loop(), asyncio.Event()
        self._paths: tuple[set[str], set[str]] | None = None
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def follow(self, paths: list[Path]) -> None:
        folders: set[str] = set()
        related: set[str] = set()
        for path in {*map(str, paths), *real_paths(paths)}:
            while path != "/" and not os.path.isdir(path):
                related.add(path)
                path = path.rpartition("/")[0] or "/"
            folders.add(path)
        for path in folders:
            while path and path not in related:
                related.add(path)
                path = path.rpartition("/")[0]
        if (folders, related) != self._paths:
            self._stop.set()
            self._paths, self._stop = (folders, related), threading.Event()
            thread = threading.Thread(target=self._listen, args=(folders, related, self._stop), daemon=True)
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()

    async def hears_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._touched.wait()
        heard = self._touched.is_set()
        self._touched.clear()
        return heard

    async def aclose(self) -> None:
        self._stop.set()
        # The interpreter can crash if it exits while a thread is inside the library's native code.
        for thread in self._threads:
            await asyncio.to_thread(thread.join, 1)

    def _listen(self, folders: set[str], related: set[str], stop: threading.Event) -> None:
        import watchfiles

        with suppress(OSError, RuntimeError):  # polling covers for it
            for _ in watchfiles.watch(
                *folders,
                watch_filter=lambda _, path: path in related or path.endswith(".json"),
                recursive=False,
                debounce=300,
                stop_event=stop,
                raise_interrupt=False,
            ):
                self._loop.call_soon_threadsafe(self._touched.set)
