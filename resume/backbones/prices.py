"""What tokens cost: the vendor's list price from `genai-prices`, offline, or the prices that the user gives."""

from typing import NamedTuple

import genai_prices

from resume.backbone import Usage

_CACHE_WRITE_MARKUP = 1.25


class Rates(NamedTuple):
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost(self, usage: Usage) -> float:
        uncached = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
        return (
            uncached * self.input
            + usage.output_tokens * self.output
            + usage.cache_read_tokens * self.cache_read
            + usage.cache_write_tokens * self.cache_write
        ) / 1e6


def given_rates(
    input_price: float | None, output_price: float | None, read_price: float | None, write_price: float | None
) -> Rates | None:
    """A cache price that is left out is taken at its highest, so that a cap on cost errs on the safe side."""
    if input_price is not None and output_price is not None:
        read = input_price if read_price is None else read_price
        write = input_price * _CACHE_WRITE_MARKUP if write_price is None else write_price
        return Rates(input_price, output_price, read, write)
    if any(price is not None for price in (input_price, output_price, read_price, write_price)):
        raise ValueError("prices need both input_price and output_price, in dollars per million tokens.")
    return None


def list_cost(provider: str, model: str, usage: Usage) -> float | None:
    tokens = genai_prices.Usage(**usage.model_dump(exclude={"cost"}))
    try:
        found = genai_prices.calc_price(tokens, model, provider_id=provider)
    except LookupError:
        return None
    # Some listed models have no token prices, and would come out as free.
    return None if found.model_price.input_mtok is None else float(found.total_price)
