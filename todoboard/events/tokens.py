"""Running totals of tokens, kept apart wherever their price may differ."""

import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from pydantic import BaseModel

from todoboard.events.amendments import without_details
from todoboard.events.timing import time_of
from todoboard.events.types import MessageEvent, Usage

COUNTS = ("input", "output", "cache_read", "cache_write", "cache_write_1h", "web_searches")
OVERFLOW_KEY = ("", "other models", "", "", 0)
"""The key of the tally that takes whatever an agent has past `_MAX_TALLIES`."""

# Prompt sizes past which known models charge more. Tallies that span none of their model's can be priced whole.
_PRICE_STEPS = (32_000, 100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000, 524_288)
_MAX_TALLIES = 100
_MODEL_CHARS = 200
_EPOCH = datetime.fromtimestamp(0, UTC)


class Tally(BaseModel):
    """Token totals of responses that are likely to share a price. `input` leaves out what the cache fields count."""

    feed: str = ""
    model: str = ""
    speed: str = ""
    service_tier: str = ""
    band: int = 0
    """How many of the price steps its prompts are past."""
    prompt_sizes: tuple[int, int] = (0, 0)
    """The smallest and the largest."""
    times: tuple[datetime, datetime] = (_EPOCH, _EPOCH)
    """Of the first response and the last."""
    responses: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    web_searches: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    @property
    def key(self) -> tuple[str, str, str, str, int]:
        return self.feed, self.model, self.speed, self.service_tier, self.band

    def add(self, other: "Tally") -> None:
        for name in ("responses", *COUNTS):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        sizes, times = self.prompt_sizes + other.prompt_sizes, self.times + other.times
        self.prompt_sizes, self.times = (min(sizes), max(sizes)), (min(times), max(times))


def tallies_of(response: MessageEvent) -> Iterator[Tally]:
    """One response as a tally. An amendment also gives a negative one, which takes back the first report."""
    if usage := response.usage:
        yield _single(response, usage, 1)
        if usage.amends:
            yield _single(response, without_details(usage), -1)


def add_usage(tallies: list[Tally], response: MessageEvent) -> None:
    """Add a response's tokens to the tally that it belongs in, or to a new one."""
    for single in tallies_of(response):
        if len(tallies) >= _MAX_TALLIES and _find(tallies, single) is None:
            single.feed, single.model, single.speed, single.service_tier, single.band = OVERFLOW_KEY
        if tally := _find(tallies, single):
            tally.add(single)
        else:
            tallies.append(single)


def counted_once(tallies: Sequence[Tally]) -> list[Tally]:
    """Deduplicate totals across feeds. Two that report one model saw the same responses, so the fuller is kept."""
    totals: Counter[tuple[str, str]] = Counter()
    for tally in tallies:
        totals[tally.model, tally.feed] += tally.total
    fullest = dict(sorted(totals, key=lambda key: (totals[key], key)))
    return [tally for tally in tallies if fullest[tally.model] == tally.feed]


def shares_of(tallies: Sequence[Tally], usual_model: str) -> list[Tally]:
    """The tallies of one agent that count, fit to be added to other agents': with no feed, and with their model."""
    counted = (tally for tally in counted_once(tallies) if tally.total > 0)
    return [tally.model_copy(update={"feed": "", "model": tally.model or usual_model}) for tally in counted]


def add_shares(totals: list[Tally], shares: Sequence[Tally], sign: int = 1) -> None:
    """Add to several agents' totals, or take back. Their ranges of sizes and times stay wide enough for all."""
    for share in shares:
        signed = share.model_copy(update={name: sign * getattr(share, name) for name in ("responses", *COUNTS)})
        if (total := _find(totals, share)) is None:
            totals.append(signed)
        else:
            total.add(signed)
    totals[:] = [total for total in totals if total.total]


def sizes_in_band(band: int) -> tuple[int, int]:
    """The smallest and the largest prompt that a tally of this band can hold."""
    edges = (-1, *_PRICE_STEPS, sys.maxsize)
    return edges[band] + 1, edges[band + 1]


def _single(response: MessageEvent, usage: Usage, sign: int) -> Tally:
    size, at = usage.input + usage.cache_read + usage.cache_write, time_of(response)
    counts = {name: getattr(usage, name) for name in COUNTS} | {
        "cache_write_1h": min(usage.cache_write_1h, usage.cache_write)
    }
    return Tally(
        feed=response.feed,
        model=(usage.model or "")[:_MODEL_CHARS],
        speed=usage.speed or "",
        service_tier=usage.service_tier or "",
        band=bisect_left(_PRICE_STEPS, size),
        prompt_sizes=(size, size),
        times=(at, at),
        responses=sign,
        **{name: sign * count for name, count in counts.items()},
    )


def _find(tallies: Sequence[Tally], like: Tally) -> Tally | None:
    return next((tally for tally in tallies if tally.key == like.key), None)
