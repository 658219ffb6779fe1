"""Importing the model library, which takes about a second, without making anyone wait."""

import asyncio
import gc
import sys
import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING

from hooks_core.masking import mask_url
from matcha_tui.agent.model import lazy_types
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.interface import ModelError
from matcha_tui.agent.model.secrets import redact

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
        except ModelError as error:
            outcome.set_exception(error)
        except Exception as error:  # a malformed address, proxy or certificate file, most likely
            advice = "Check its address, and your proxy and certificate variables."
            cause = mask_url(redact(str(error))).rstrip(".")
            outcome.set_exception(ModelError(f"Cannot set up {setup.name} ({cause}). {advice}"))

    threading.Thread(target=load, name="load-model", daemon=True).start()
    return asyncio.wrap_future(outcome)


def _make_client(setup: Setup) -> "Client":
    # Imports make only lasting objects, so the collector would search them again and again in vain.
    was_collecting = gc.isenabled()
    gc.disable()
    lazy_types.install()
    # httpx does without its command line if that fails to import, and it would bring in rich and click.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    try:
        from matcha_tui.agent.model.client import Client

        return Client(setup)
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()
