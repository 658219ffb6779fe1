"""Prices and context windows from genai-prices. It is slow to load, so no request waits for it."""

import asyncio
import json
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlsplit

from hooks_core.support.http import LOOPBACK
from hooks_core.support.text import Json
from hooks_core.support.threads import in_daemon_thread
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.traits import UNKNOWN, family_of, traits_of
from matcha_tui.agent.model.wire.exchange import Tokens

_MAKERS = ("claude", "gpt", "o", "gemini")
_HEAD_START_SECONDS = 0.5


class PriceList:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._is_local = urlsplit(setup.url).hostname in LOOPBACK
        self._lookups: dict[tuple[str, int], asyncio.Future[Json | None] | None] = {}
        self.window: int | None = None
        """Known once `load` has run."""

    async def load(self) -> Json | None:
        if entry := await self._entry(self._setup.model):
            self.window = entry["window"]
        return entry

    def load_soon(self) -> asyncio.TimerHandle:
        """While the model is still writing, but after its request has left."""
        return asyncio.get_running_loop().call_later(_HEAD_START_SECONDS, self._lookup, self._setup.model)

    async def cost(self, tokens: Tokens, served_as: str) -> float | None:
        """`served_as` is the model as the server names it, which an alias or a deployment's name is not."""
        entry = await self.load()
        if tokens.cost is not None or not (tokens.input or tokens.output):
            return tokens.cost
        entry = entry or (await self._entry(served_as) if served_as else None)
        return _cost(entry["rates"], tokens) if entry else None

    async def _entry(self, model: str) -> Json | None:
        if (lookup := self._lookup(model)) is None:
            return None
        return lookup.result() if lookup.done() else await asyncio.shield(lookup)

    def _lookup(self, model: str) -> asyncio.Future[Json | None] | None:
        """None for a model that runs on this machine."""
        setup, hour = self._setup, int(time.time() // 3600)  # some prices go by the time of day
        if (model, hour) not in self._lookups:
            provider = setup.prefix.removeprefix("gateway/").removesuffix("-chat").removesuffix("-responses")
            is_hosted = family_of(model) in _MAKERS and traits_of(model) is not UNKNOWN
            is_free = provider == "ollama" or (
                self._is_local and provider in ("openai", "vllm") and not is_hosted
            )
            ask = partial(_ask, model, provider, "-" if self._is_local else setup.address, hour)
            self._lookups[model, hour] = None if is_free else in_daemon_thread(ask)
        return self._lookups[model, hour]


@cache
def _ask(model: str, provider: str, address: str, _hour: int) -> Json | None:
    words = [sys.executable, "-P", str(Path(__file__).with_name("price_lookup.py")), model, provider, address]
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, cwd="/", timeout=60)
        entry: Json | None = json.loads(done.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None  # as for a model that is not listed
    return entry


def _cost(rates: Json, tokens: Tokens) -> float:
    def rate(name: str, otherwise: float = 0) -> float:
        reached = (price for start, price in reversed(rates.get(name, ())) if tokens.input > start)
        return float(next(reached, otherwise))

    fresh, usual = max(tokens.input - tokens.cache_read - tokens.cache_write, 0), rate("input_mtok")
    cached = tokens.cache_read * rate("cache_read_mtok", usual)
    cached += tokens.cache_write * rate("cache_write_mtok", usual)
    tokens_cost = (fresh * usual + cached + tokens.output * rate("output_mtok")) / 1e6
    return tokens_cost + rate("requests_kcount") / 1e3
