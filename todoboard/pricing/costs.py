"""The cost of a tally, with each response at the price that held for it."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

from genai_prices import Usage, types

from todoboard.events.tokens import Tally

_SAMPLE_EVERY = timedelta(minutes=30)
_SAMPLES = 48


def cost_of(tally: Tally, model: types.ModelInfo, responses: Callable[[], Iterable[Tally]]) -> Decimal | None:
    """In US dollars, or None if the price is not known.

    Nearly always one price holds for the whole tally. Where it does not, `responses` is asked for them one by one.
    """
    rates = [_rates_at(moment, size, tally, model) for moment in _moments(tally, model) for size in tally.prompt_sizes]
    if all(each == rates[0] for each in rates[1:]):
        return _at_rates(tally, rates[0])
    return cost_of_each(responses(), model)


def cost_of_each(responses: Iterable[Tally], model: types.ModelInfo) -> Decimal | None:
    costs = [at_one_price(one, price_at(one.times[0], one.prompt_sizes[0], one, model)) for one in responses]
    return None if None in costs else sum(filter(None, costs), Decimal())


def _moments(tally: Tally, model: types.ModelInfo) -> list[datetime]:
    """Enough moments of the tally's span to see whether the price changed in it, by date or by time of day."""
    first, last = tally.times
    if isinstance(model.prices, types.ModelPrice) or not any(
        isinstance(each.constraint, types.TimeOfDateConstraint) for each in model.prices
    ):
        return [first, last]
    return [*(min(first + step * _SAMPLE_EVERY, last) for step in range(_SAMPLES)), last]


def price_at(moment: datetime, prompt_size: int, tally: Tally, model: types.ModelInfo) -> types.ModelPrice | None:
    """The rates for one response, with any that depend on the size of its prompt resolved."""
    rates = _rates_at(moment, prompt_size, tally, model)
    return types.ModelPrice(**rates) if rates else None


def _rates_at(moment: datetime, prompt_size: int, tally: Tally, model: types.ModelInfo) -> dict[str, Decimal]:
    context = {"speed": tally.speed} if tally.speed else {}
    if tally.service_tier:
        context["processing" if tally.service_tier == "batch" else "service_tier"] = tally.service_tier
    if context:
        variants = [each for each in model.price_variants or () if each.when.items() <= context.items()]
        if not variants:
            return {}  # It was not billed at the standard price, and the list has no other.
        # The list dates a variant from when it began to record it, and the standard price is surely wrong before then.
        moment = max(moment, min(map(_start_of, variants)))
    rates = vars(model.get_prices(moment, context))
    return {name: _for_prompt(rate, prompt_size) for name, rate in rates.items() if rate is not None}


def _start_of(variant: types.PriceVariant) -> datetime:
    if isinstance(variant.constraint, types.StartDateConstraint):
        return datetime.combine(variant.constraint.start_date, time(), UTC)
    return datetime.min.replace(tzinfo=UTC)


def _for_prompt(rate: Decimal | types.TieredPrices, size: int) -> Decimal:
    if isinstance(rate, types.TieredPrices):
        return next((tier.price for tier in reversed(rate.tiers) if size > tier.start), rate.base)
    return rate


def at_one_price(tally: Tally, price: types.ModelPrice | None) -> Decimal | None:
    return _at_rates(tally, vars(price) if price else {})


def _at_rates(tally: Tally, named_rates: dict[str, Decimal]) -> Decimal | None:
    if not named_rates:
        return None
    counts = {
        "input_tokens": tally.input + tally.cache_read + tally.cache_write,
        "output_tokens": tally.output,
        "cache_read_tokens": tally.cache_read,
        "cache_write_tokens": tally.cache_write,
        "cache_write_1h_tokens": tally.cache_write_1h,
        "web_searches": tally.web_searches,
    }
    sign = -1 if tally.responses < 0 else 1  # The first report of a response that was amended is taken back.
    rates = tuple(named_rates.items())
    try:
        once = _total(rates, tuple((name, abs(count)) for name, count in counts.items()))
        return sign * (once + _total(rates, ()) * (abs(tally.responses) - 1))
    except ValueError:  # The model is priced by something that we do not count.
        return None


@lru_cache(maxsize=4096)
def _total(rates: tuple[tuple[str, Decimal], ...], counts: tuple[tuple[str, int], ...]) -> Decimal:
    """Remembered, since lists price the same sessions again and again, and the library takes long over each."""
    return types.ModelPrice(**dict(rates)).calc_price(Usage(**dict(counts)))["total_price"]
