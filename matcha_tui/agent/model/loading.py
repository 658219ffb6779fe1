"""Importing the model library, which takes about a second, without making anyone wait."""

import asyncio
import gc
import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING

from matcha_tui.agent.model.environment import Setup

if TYPE_CHECKING:
    from matcha_tui.agent.model.client import Client

_ONE_AT_A_TIME = threading.Lock()


def load_client(setup: Setup) -> "asyncio.Future[Client]":
    """Make the client in a thread that, unlike an executor's, does not hold up quitting."""
    outcome: Future[Client] = Future()
    outcome.set_running_or_notify_cancel()

    def load() -> None:
        try:
            with _ONE_AT_A_TIME:
                outcome.set_result(_make_client(setup))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=load, name="load-model", daemon=True).start()
    return asyncio.wrap_future(outcome)


def _make_client(setup: Setup) -> "Client":
    # Imports make only lasting objects, so the collector would search them again and again in vain.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        from matcha_tui.agent.model.client import Client

        return Client(setup)
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()
