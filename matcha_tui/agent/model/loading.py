"""Importing a large library, which takes about a second, without making anyone wait."""

import asyncio
import gc
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from hooks_core.support.masking import mask_url, redact
from hooks_core.support.threads import in_daemon_thread
from matcha_tui.agent.model import lazy_types
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.interface import ModelError

if TYPE_CHECKING:
    from matcha_tui.agent.model.client import Client

T = TypeVar("T")
# Two threads that import the same packages can deadlock.
_ONE_AT_A_TIME = threading.Lock()


def load_off_loop(load: Callable[[], T]) -> asyncio.Future[T]:
    def run() -> T:
        with _ONE_AT_A_TIME:
            # Imports make only lasting objects, so the collector would search them in vain.
            was_collecting = gc.isenabled()
            gc.disable()
            modules = len(sys.modules)
            try:
                return load()
            finally:
                if len(sys.modules) > modules:
                    gc.freeze()
                if was_collecting:
                    gc.enable()

    return in_daemon_thread(run)


def make_client(setup: Setup) -> "Client":
    lazy_types.install()
    # httpx does without its command line if that fails to import, and it would bring in rich and click.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from matcha_tui.agent.model.client import Client

    try:
        return Client(setup)
    except ModelError:
        raise
    except Exception as error:  # a malformed address, proxy or certificate file, most likely
        cause = mask_url(redact(str(error))).rstrip(".")
        advice = "Check its address, and your proxy and certificate variables."
        raise ModelError(f"Cannot set up {setup.name} ({cause}). {advice}") from error
