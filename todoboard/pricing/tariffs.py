"""Prices many small tallies quickly. The library takes a hundred times as long for one as a sum of products does."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

from genai_prices import types

from todoboard.events.tokens import COUNTS, Tally, sizes_in_band
from todoboard.pricing.costs import at_one_price, cost_of_each, price_at
from todoboard.pricing.price_list import price_list_in

_Rates = Sequence[Decimal | None]
"""Dollars for one response, then for one of each of `COUNTS`. None where that has no known price."""

_NO_PRICE: _Rates = [None] * (1 + len(COUNTS))


class Tariff:
    """The prices of responses with the model, speed, service tier and band of `like`."""

    def __init__(self, like: Tally, data_folder: Path | None) -> None:
        self._like = like
        self._model = model = price_list_in(data_folder).find(like.model)
        conditional = [] if model is None or isinstance(model.prices, types.ModelPrice) else model.prices
        constraints = [each.constraint for each in (*conditional, *((model and model.price_variants) or ()))]
        self._varies_in_a_day = any(isinstance(each, types.TimeOfDateConstraint) for each in constraints)
        self._rates: dict[date, _Rates | None] = {}

    def cost(self, moment: datetime, counts: Sequence[int], responses: Iterable[Tally]) -> Decimal | None:
        """The cost of a number of responses, followed by their `COUNTS`, at a moment in UTC. None if it is not known.

        `responses` is read only if the model's price has a step inside the band, which no known model's has.
        """
        if self._model is None:
            return None
        when = moment if self._varies_in_a_day else moment.date()
        if when not in self._rates:
            lowest, highest = (
                price_at(moment, size, self._like, self._model) for size in sizes_in_band(self._like.band)
            )
            self._rates[when] = _rates_of(lowest) if lowest == highest else None
        if (rates := self._rates[when]) is None:
            return cost_of_each(responses, self._model)
        total = Decimal()
        for count, rate in zip(counts, rates, strict=True):
            if count:
                if rate is None:
                    return None
                total += count * rate
        return total


def _rates_of(price: types.ModelPrice | None) -> _Rates:
    return _unit_rates(tuple(vars(price).items())) if price else _NO_PRICE


@lru_cache(maxsize=512)
def _unit_rates(listed: tuple[tuple[str, Decimal | None], ...]) -> _Rates:
    """Asks the library what one more of each thing costs, so that its rules for missing rates apply here too."""
    price = types.ModelPrice(**dict(listed))

    def one_more(name: str) -> Decimal | None:
        base = {"responses": 1, "cache_write": int(name == "cache_write_1h")}  # Those tokens are a part of these.
        before, after = (at_one_price(Tally.model_validate(each), price) for each in (base, base | {name: 1}))
        return None if before is None or after is None else after - before

    return [at_one_price(Tally(responses=1), price), *map(one_more, COUNTS)]
