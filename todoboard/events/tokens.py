"""Running totals of tokens, kept apart wherever their price may differ."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from todoboard.events.types import Usage

# Some models charge more for a whole response once its prompt passes one of these sizes.
_PRICE_STEPS = (32_000, 128_000, 200_000, 256_000, 272_000, 512_000)
_MAX_TALLIES = 100
_MODEL_CHARS = 200


class Tally(BaseModel):
    """Token totals of responses that share a price. `input` leaves out what the cache fields count."""

    feed: str = ""
    model: str = ""
    band: int = 0
    responses: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


def add_usage(tallies: list[Tally], feed: str, usage: Usage) -> None:
    """Add one response's token usage to the totals."""
    band = bisect_left(_PRICE_STEPS, usage.input + usage.cache_read + usage.cache_write)
    key = (feed, (usage.model or "")[:_MODEL_CHARS], band)
    if (tally := _find(tallies, key)) is None:
        if len(tallies) >= _MAX_TALLIES:
            key = ("", "other models", 0)
        if (tally := _find(tallies, key)) is None:
            tallies.append(tally := Tally(feed=key[0], model=key[1], band=key[2]))
    tally.responses += 1
    tally.input += usage.input
    tally.output += usage.output
    tally.cache_read += usage.cache_read
    tally.cache_write += usage.cache_write


def counted_once(tallies: Sequence[Tally]) -> list[Tally]:
    """Deduplicate totals across feeds. Two that report one model saw the same responses, so the fuller is kept."""
    totals: Counter[tuple[str, str]] = Counter()
    for tally in tallies:
        totals[tally.model, tally.feed] += tally.total
    fullest = dict(sorted(totals, key=lambda key: (totals[key], key)))
    return [tally for tally in tallies if fullest[tally.model] == tally.feed]


def _find(tallies: Sequence[Tally], key: tuple[str, str, int]) -> Tally | None:
    return next((tally for tally in tallies if (tally.feed, tally.model, tally.band) == key), None)
