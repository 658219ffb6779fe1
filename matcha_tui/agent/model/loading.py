"""Importing a large library without making anyone wait."""

import asyncio
import threading
from collections.abc import Callable
from typing import TypeVar

from hooks_core.support.importing import importing
from hooks_core.support.threads import in_daemon_thread

T = TypeVar("T")
# Two threads that import the same packages can deadlock.
_ONE_AT_A_TIME = threading.Lock()


def load_off_loop(load: Callable[[], T]) -> asyncio.Future[T]:
    def run() -> T:
        with _ONE_AT_A_TIME, importing():
            return load()

    return in_daemon_thread(run)
