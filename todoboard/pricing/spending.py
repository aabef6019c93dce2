"""Token usage, and its estimated cost at list prices."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Protocol, Self, TypeVar

from todoboard.events.summary import Summary
from todoboard.events.tokens import Tally, counted_once, tallies_of
from todoboard.events.types import MessageEvent


class Agent(Protocol):
    @property
    def summary(self) -> Summary: ...


A = TypeVar("A", bound=Agent)


@dataclass
class ModelSpending:
    model: str
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: Decimal | None = None
    """In US dollars. None if the model's price is not known."""
    _lacks_a_price: bool = False

    def add(self, tally: Tally, cost: Decimal | None) -> None:
        self.input += tally.input
        self.output += tally.output
        self.cache_read += tally.cache_read
        self.cache_write += tally.cache_write
        self._lacks_a_price |= cost is None
        self.cost = None if cost is None or self._lacks_a_price else cost + (self.cost or 0)


@dataclass(frozen=True)
class Spending:
    """The token usage and cost of some agents, per model."""

    models: list[ModelSpending]

    @classmethod
    def of(
        cls, agents: Iterable[A], responses_of: Callable[[A], Iterable[MessageEvent]], data_folder: Path | None = None
    ) -> Self:
        """Sum the agents' usage. An agent that names no model is assumed to use that of the first agent.

        `responses_of` is asked only where a price changed within a tally. `data_folder` may hold further prices.
        """
        models: dict[str, ModelSpending] = {}
        agents = list(agents)
        for agent in agents:
            for tally in counted_once(agent.summary.tokens):
                if tally.total > 0:
                    name = tally.model or agent.summary.label("model") or agents[0].summary.label("model")
                    cost = _cost(tally, name, data_folder, partial(responses_in, tally, agent, responses_of))
                    # Fast mode may have no known price where the model has, so each has a row of its own.
                    label = " · ".join(filter(None, [name, tally.speed, tally.service_tier]))
                    models.setdefault(label, ModelSpending(label)).add(tally, cost)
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


def _cost(tally: Tally, name: str, folder: Path | None, responses: Callable[[], Iterable[Tally]]) -> Decimal | None:
    # The list is large, so it loads only once there are tokens to price.
    from todoboard.pricing.costs import cost_of
    from todoboard.pricing.price_list import price_list_in

    model = price_list_in(folder).find(name)
    return cost_of(tally, model, responses) if model else None


def responses_in(tally: Tally, agent: A, responses_of: Callable[[A], Iterable[MessageEvent]]) -> list[Tally]:
    counted = filter(agent.summary.counts, responses_of(agent))
    return [single for response in counted for single in tallies_of(response) if single.key == tally.key]
