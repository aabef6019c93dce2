"""Lays out stacked bar charts. Positions are percentages, so the SVG fits any width and its text keeps its size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

_BAR_SHARE = 0.82
_MOST_VALUES_SHOWN = 16

Amount = int | Decimal


class Series(NamedTuple):
    name: str
    colour: str
    """A class of `overview.css`."""


class Stack(NamedTuple):
    label: str
    url: str
    amounts: Sequence[Amount]
    """One for each series."""
    total: str
    """In words, since an unknown amount is no zero."""
    caption: str
    """The total, short enough to stand over the bar."""


class Segment(NamedTuple):
    colour: str
    start: str
    length: str


class Bar(NamedTuple):
    stack: Stack
    description: str
    left: str
    middle: str
    top: str
    segments: list[Segment]


@dataclass(frozen=True)
class Chart:
    title: str
    series: Sequence[Series]
    stacks: Sequence[Stack]
    format: Callable[[Amount], str]

    @property
    def width(self) -> str:
        return _percent(_BAR_SHARE / len(self.stacks))

    @property
    def legend(self) -> list[Series]:
        return [each for at, each in enumerate(self.series) if any(stack.amounts[at] for stack in self.stacks)]

    @property
    def shows_values(self) -> bool:
        return len(self.stacks) <= _MOST_VALUES_SHOWN

    @property
    def highest(self) -> Amount:
        return max(sum(stack.amounts) for stack in self.stacks)

    @property
    def highest_in_words(self) -> str:
        return self.format(self.highest)

    def bars(self) -> list[Bar]:
        scale = float(self.highest) or 1
        return [self._bar(at, stack, scale) for at, stack in enumerate(self.stacks)]

    def _bar(self, at: int, stack: Stack, scale: float) -> Bar:
        top, segments, parts = 1.0, [], []
        for series, amount in zip(self.series, stack.amounts, strict=True):
            if amount > 0:
                top -= float(amount) / scale
                segments.append(Segment(series.colour, _percent(top), _percent(float(amount) / scale)))
                parts.append(f"{series.name} {self.format(amount)}")
        description = f"{stack.label}: {stack.total}" + (f" ({', '.join(parts)})" if parts else "")
        middle = (at + 0.5) / len(self.stacks)
        left = middle - _BAR_SHARE / len(self.stacks) / 2
        return Bar(stack, description, _percent(left), _percent(middle), _percent(top), segments)


def shares(amounts: dict[str, int]) -> list[Segment]:
    """One horizontal bar, divided among some colours."""
    start, whole, segments = 0, sum(amounts.values()), []
    for colour, amount in amounts.items():
        if amount:
            segments.append(Segment(colour, _percent(start / whole), _percent(amount / whole)))
            start += amount
    return segments


def _percent(share: float) -> str:
    return f"{share * 100:.2f}%"
