"""Live reload: noticing that a file which the catalog read has changed."""

import asyncio
import os
import threading
from collections.abc import Callable
from pathlib import Path

from hooks_core.sources.catalog import Catalog

# Some file systems send no events, and a limit on watches can refuse ours, so also look this often.
POLL_SECONDS = 1


async def watch(catalog: Catalog, on_stale: Callable[[], None]) -> None:
    """Call `on_stale`, which should reload, whenever the catalog is out of date. Runs until cancelled."""
    loop = asyncio.get_running_loop()
    touched = asyncio.Event()
    folders: set[Path] = set()
    stop = threading.Event()
    threads: list[threading.Thread] = []
    try:
        while True:
            if (wanted := _folders_to_watch(catalog.watched)) != folders:
                stop.set()
                folders, stop = wanted, threading.Event()
                arguments = (
                    folders,
                    _related(catalog.watched),
                    stop,
                    lambda: loop.call_soon_threadsafe(touched.set),
                )
                threads = [
                    *filter(threading.Thread.is_alive, threads),
                    threading.Thread(target=_listen, args=arguments, daemon=True),
                ]
                threads[-1].start()
            timer = loop.call_later(POLL_SECONDS, touched.set)
            try:
                await touched.wait()
            finally:
                timer.cancel()
            touched.clear()
            if catalog.is_stale():
                on_stale()
    finally:
        stop.set()
        # The interpreter can crash if it exits while a thread is inside the library's native code.
        for thread in threads:
            await asyncio.to_thread(thread.join, 1)


def _folders_to_watch(paths: list[Path]) -> set[Path]:
    """The nearest folder that exists, for each path and for where it links to."""
    both = {*paths, *(Path(os.path.realpath(path)) for path in paths)}
    return {next(up for up in (path, *path.parents) if os.path.isdir(up)) for path in both}


def _related(paths: list[Path]) -> set[str]:
    both = {*paths, *(Path(os.path.realpath(path)) for path in paths)}
    return {str(up) for path in both for up in (path, *path.parents)}


def _listen(folders: set[Path], related: set[str], stop: threading.Event, wake: Callable[[], object]) -> None:
    import watchfiles

    try:
        for _ in watchfiles.watch(
            *folders,
            watch_filter=lambda _, path: path in related or path.endswith(".json"),
            recursive=False,
            debounce=300,
            step=30,
            stop_event=stop,
            raise_interrupt=False,
        ):
            wake()
    except (OSError, RuntimeError):
        return  # polling covers for it
