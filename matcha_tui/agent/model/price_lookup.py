"""Prints one model's entry in genai-prices as JSON. Arguments: the model, its provider and its address.

It runs as a process of its own, since the list would add a quarter to Matcha's memory for good.
"""

import json
import sys
from datetime import UTC, datetime

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import TieredPrices


def look_up(model: str, provider: str, address: str) -> dict[str, object] | None:
    """Each rate is a list of tiers: above how many input tokens it starts, and its price."""
    for by_id, by_address in ((None, address), (provider, None)):
        try:
            _, entry = get_snapshot().find_provider_model(model, None, by_id, by_address)
        except LookupError:
            continue
        rates = {
            name: [(-1, price.base), *((tier.start, tier.price) for tier in price.tiers)]
            if isinstance(price, TieredPrices)
            else [(-1, price)]
            for name, price in vars(entry.get_prices(datetime.now(UTC))).items()
            if price is not None and name.endswith(("_mtok", "_kcount"))
        }
        return {"window": entry.context_window, "rates": rates}
    return None


if __name__ == "__main__":
    print(json.dumps(look_up(*sys.argv[1:]), default=float))
