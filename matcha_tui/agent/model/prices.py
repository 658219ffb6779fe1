"""Prices and context windows from genai-prices. It is slow to load, so no request waits for it."""

import asyncio
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.exchange import Tokens
from matcha_tui.agent.model.loading import load_off_loop
from matcha_tui.agent.model.traits import UNKNOWN, family_of, traits_of

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

_MAKERS = ("claude", "gpt", "o", "gemini")


class PriceList:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._entries: dict[str, asyncio.Future[ModelInfo | None]] = {}
        self.window: int | None = None
        """Known once `load` has run."""

    async def load(self) -> None:
        if entry := await self._entry(self._setup.model):
            self.window = entry.context_window

    async def cost(self, tokens: Tokens, served_as: str) -> float | None:
        """`served_as` is the model as the server names it, which an alias or a deployment's name is not."""
        await self.load()
        if tokens.cost is not None or not (tokens.input or tokens.output):
            return tokens.cost
        entry = (served_as and await self._entry(served_as)) or await self._entry(self._setup.model)
        return _cost(entry.get_prices(datetime.now(UTC)), tokens) if entry else None

    async def _entry(self, model: str) -> "ModelInfo | None":
        setup = self._setup
        if model not in self._entries:
            is_local = urlsplit(setup.url).hostname in ("localhost", "127.0.0.1", "::1")
            is_hosted = family_of(model) in _MAKERS and traits_of(model) is not UNKNOWN
            if setup.prefix == "ollama" or (is_local and setup.prefix.startswith("openai") and not is_hosted):
                return None
            self._entries[model] = load_off_loop(lambda: _find(model, setup))
        entry = self._entries[model]
        return entry.result() if entry.done() else await asyncio.shield(entry)


def _cost(prices: "ModelPrice", tokens: Tokens) -> float:
    """The library's own sum checks every unit that it knows of, which would be a tenth of a step."""

    def rate(name: str, otherwise: float = 0) -> float:
        price: Any = vars(prices).get(name)
        if hasattr(price, "tiers"):
            passed = [tier.price for tier in price.tiers if tokens.input > tier.start]
            price = passed[-1] if passed else price.base
        return otherwise if price is None else float(price)

    fresh, usual = max(tokens.input - tokens.cache_read - tokens.cache_write, 0), rate("input_mtok")
    cached = tokens.cache_read * rate("cache_read_mtok", usual)
    cached += tokens.cache_write * rate("cache_write_mtok", usual)
    return (fresh * usual + cached + tokens.output * rate("output_mtok")) / 1e6 + rate(
        "requests_kcount"
    ) / 1e3


def _find(model: str, setup: Setup) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    provider = setup.prefix.removeprefix("gateway/").removesuffix("-chat").removesuffix("-responses")
    for by_id, by_url in ((None, setup.url or "-"), (provider, None)):
        try:
            return get_snapshot().find_provider_model(model, None, by_id, by_url)[1]
        except LookupError:
            continue
    return None
