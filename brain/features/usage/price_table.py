"""Reads one model's rates from genai-prices. It is heavy, so this runs only in a worker."""

import contextlib
from datetime import UTC, datetime

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

from brain.features.usage.prices import Rates

# Off-peak prices begin and end on the half hour.
STEP = 1800


def look_up(model: str, provider: str, address: str, since: float, until: float) -> list[tuple[float, Rates | None]]:
    """Each set of rates between the two times, with the time at which it ends."""
    found = _find(model, provider, address)
    periods: list[tuple[float, Rates | None]] = []
    for start in range(int(since) // STEP * STEP, int(until), STEP):
        rates = _rates(model, found.get_prices(datetime.fromtimestamp(start, UTC))) if found else None
        if periods and periods[-1][1] == rates:
            periods.pop()
        periods.append((start + STEP, rates))
    return periods


def _find(model: str, provider: str, address: str) -> ModelInfo | None:
    """Behind a proxy, a model is taken to cost what its maker asks."""
    for name, provider_id, url in (
        (model, None, address),
        (model, provider or None, None),
        (model.rpartition("/")[2], None, None),
        (f"{provider}/{model}", "openrouter", None),  # The table has Qwen's own models only as they are resold.
    ):
        with contextlib.suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, provider_id, url)[1]
    return None


def _rates(model: str, price: ModelPrice) -> Rates | None:
    # The table has no rates for a free model, and none for a router whose price varies.
    if price.input_mtok is None and not model.endswith(":free"):
        return None
    rates: Rates = {}
    for kind in ("input", "output", "cache_read", "cache_write"):
        rate = getattr(price, f"{kind}_mtok")
        if isinstance(rate, TieredPrices):
            rates[kind] = [(-1, float(rate.base)), *((tier.start, float(tier.price)) for tier in rate.tiers)]
        elif rate is None and kind.startswith("cache"):
            rates[kind] = rates["input"]
        else:
            rates[kind] = [(-1, float(rate or 0))]
    return rates
