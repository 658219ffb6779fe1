"""Matcha's sums and its table of windows, held to the price list."""

import os

import genai_prices
import pytest

from matcha_tui.agent.model.environment import read_setup
from matcha_tui.agent.model.prices import PriceList
from matcha_tui.agent.model.traits import traits_of
from matcha_tui.agent.model.wire.exchange import Tokens
from tests.support.model_server import KEY


@pytest.mark.parametrize(
    "name",
    """anthropic:claude-sonnet-5-5 anthropic:claude-sonnet-4-5 openai:gpt-6.2-sol
    openai:gpt-5 google:gemini-3.8-flash""".split(),
)
@pytest.mark.parametrize("input", [9_000, 400_000])
async def test_the_cost_is_the_librarys_and_the_window_within_its_own(name, input):
    os.environ.update(ANTHROPIC_API_KEY=KEY, OPENAI_API_KEY=KEY, GEMINI_API_KEY=KEY)
    prices, (provider, _, model) = PriceList(read_setup(name)), name.partition(":")
    usage = genai_prices.Usage(
        input_tokens=input, output_tokens=700, cache_read_tokens=5_000, cache_write_tokens=90
    )
    listed = genai_prices.calc_price(usage, model, provider_id=provider)

    assert await prices.cost(Tokens(input, 700, 5_000, 90), model) == pytest.approx(float(listed.total_price))
    assert prices.window is None or 0.65 * prices.window < traits_of(model).window <= prices.window
