"""The timeline chart: steps as bars on a time axis, with long idle gaps compressed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise

from sessions.queries.session_page.steps import StepWork

_GAP_SHARE = 0.04
_THINNEST = 0.5

Period = tuple[datetime, datetime]


@dataclass(frozen=True, slots=True)
class Bar:
    """A bar's offset and width, in percent of the axis."""

    left: float
    width: float


@dataclass(slots=True)
class Lane:
    """One row of the chart."""

    work: StepWork
    bars: list[Bar]
    others: int = 0
    """How many more steps were ticked at the same moment, and share the lane."""


@dataclass(frozen=True, slots=True)
class Timeline:
    lanes: list[Lane]
    start: datetime
    end: datetime


def timeline_of(steps: Iterable[StepWork], waits: Sequence[Period], now: datetime) -> Timeline | None:
    """Lay out the chart, or return None if it spans no time. `waits` are periods spent waiting for a person."""
    periods = {work: found for work in steps if (found := _periods(work, now))}
    worked = [period for work, own in periods.items() if work.spans for period in own]
    moments = sorted({moment for own in periods.values() for period in own for moment in period})
    if len(moments) < 2:
        return None
    moments = sorted({*moments, *(at for wait in waits for at in wait if moments[0] < at < moments[-1])})
    gaps = list(pairwise(moments))
    lengths = [(end - start).total_seconds() for start, end in gaps]
    busy = [_covered(gap, worked) and not _covered(gap, waits) for gap in gaps]
    longest_idle = sum(length for length, is_busy in zip(lengths, busy, strict=True) if is_busy) * _GAP_SHARE or 1
    drawn = [length if is_busy else min(length, longest_idle) for length, is_busy in zip(lengths, busy, strict=True)]
    scale = (100 - _THINNEST) / sum(drawn)
    x = {moment: offset * scale for moment, offset in zip(moments, accumulate(drawn, initial=0.0), strict=True)}
    lanes: list[Lane] = []
    for work, own in periods.items():
        bars = [Bar(round(x[start], 2), round(max(x[end] - x[start], _THINNEST), 2)) for start, end in own]
        if lanes and lanes[-1].bars == bars and work.row.look == lanes[-1].work.row.look == "completed":
            lanes[-1].others += 1
        else:
            lanes.append(Lane(work, bars))
    return Timeline(lanes, moments[0], moments[-1])


def _periods(work: StepWork, now: datetime) -> list[Period]:
    step = work.step
    if work.spans:
        return [(after.at, max(min(until.at, now), after.at)) for after, until in work.spans]
    if step.dropped and step.departed_at:
        return [(step.planned_at, step.departed_at)]
    return [(step.finished_at, step.finished_at)] if step.finished_at else []


def _covered(gap: Period, periods: Sequence[Period]) -> bool:
    return any(start <= gap[0] and gap[1] <= end for start, end in periods)
