"""Token usage, and its estimated cost at list prices."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol, Self

from todoboard.events.summary import Summary
from todoboard.events.tokens import Tally, counted_once

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


class Agent(Protocol):
    @property
    def summary(self) -> Summary: ...


@dataclass
class ModelSpending:
    model: str
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: Decimal | None = None
    """In US dollars. None if the model's price is not known."""

    def add(self, tally: Tally, cost: Decimal | None) -> None:
        self.input += tally.input
        self.output += tally.output
        self.cache_read += tally.cache_read
        self.cache_write += tally.cache_write
        if cost is not None:
            self.cost = cost + (self.cost or 0)


@dataclass(frozen=True)
class Spending:
    """The token usage and cost of some agents, per model."""

    models: list[ModelSpending]

    @classmethod
    def of(cls, agents: Iterable[Agent]) -> Self:
        """Sum the agents' usage, without a query. An agent that names no model is assumed to use the first named."""
        models: dict[str, ModelSpending] = {}
        first_named = ""
        for agent in agents:
            first_named = first_named or agent.summary.label("model")
            for tally in counted_once(agent.summary.tokens):
                if tally.total:
                    name = tally.model or agent.summary.label("model") or first_named
                    day = (agent.summary.started_at or datetime.now(UTC)).date()
                    price = _price_of(name, day) if name else None
                    models.setdefault(name, ModelSpending(name)).add(tally, _cost(tally, price) if price else None)
        return cls(list(models.values()))

    @property
    def tokens(self) -> int:
        return sum(each.input + each.output + each.cache_read + each.cache_write for each in self.models)

    @property
    def cost(self) -> Decimal | None:
        """The total cost of the models whose price is known, or None if there are none."""
        known = [each.cost for each in self.models if each.cost is not None]
        return sum(known, Decimal()) if known else None

    @property
    def is_partly_priced(self) -> bool:
        return self.cost is not None and any(each.cost is None for each in self.models)


@lru_cache(maxsize=512)
def _price_of(model: str, day: date) -> "ModelPrice | None":
    from genai_prices import Usage, calc_price  # Large, so it loads only once a page has tokens to price.

    # Gateways put a provider in front: `anthropic/claude-…`, `openai:gpt-…`.
    for name in dict.fromkeys([model, model.rpartition("/")[2], re.sub(r"^[\w-]+:", "", model)]):
        try:
            moment = datetime.combine(day, time(12), UTC)
            return calc_price(Usage(), name, genai_request_timestamp=moment).model_price
        except LookupError:
            continue
    return None


def _cost(tally: Tally, price: "ModelPrice") -> Decimal | None:
    """Prices the tally's mean response, since a rate may depend on the size of one prompt."""
    from genai_prices import Usage

    fresh, output, read, written = (
        round(count / tally.responses) for count in (tally.input, tally.output, tally.cache_read, tally.cache_write)
    )
    usage = Usage(
        input_tokens=fresh + read + written, output_tokens=output, cache_read_tokens=read, cache_write_tokens=written
    )
    try:
        return price.calc_price(usage)["total_price"] * tally.responses
    except ValueError:  # The model is priced by something that we do not count.
        return None
