"""Working time: the time between an agent's events, less its waits and idle gaps."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from pydantic import BaseModel

from todoboard.audit.calls.arguments import family_of
from todoboard.events.calls import Call
from todoboard.events.timing import time_of
from todoboard.events.types import CallEvent, Event, MessageEvent, StateEvent, ToolCallEvent

LONGEST_GAP = timedelta(minutes=10)
"""A longer silence is taken for a wait that nobody reported."""
TIMED_EVENTS = ("message", "tool_call", "tool_result", "state")


class Moment(NamedTuple):
    """What the events at one time say of the gaps on either side."""

    at: datetime
    follows_work: bool
    """The agent produced something. The gap before a prompt is the person's time."""
    begins_wait: bool


class Pause(NamedTuple):
    start: datetime
    end: datetime


class Clock(BaseModel):
    """An agent's working time so far, and what is needed to continue it."""

    first: datetime | None = None
    last: Moment | None = None
    paused: timedelta = timedelta()

    @property
    def worked(self) -> timedelta:
        return self.last.at - self.first - self.paused if self.first and self.last else timedelta()


def moment_of(event: Event) -> Moment | None:
    at = time_of(event)
    if isinstance(event, StateEvent) and not event.hold:  # A held agent may go on reading.
        return Moment(at, follows_work=False, begins_wait=event.state != "working")
    if isinstance(event, MessageEvent):
        return Moment(at, follows_work=event.role == "assistant", begins_wait=False)
    if isinstance(event, CallEvent):
        return Moment(at, follows_work=True, begins_wait=isinstance(event, ToolCallEvent) and _asks(event))
    return None


def in_order(moments: Iterable[Moment | None]) -> list[Moment]:
    """Sort moments, and merge those at the same time, so that the order of arrival makes no difference."""
    merged: dict[datetime, Moment] = {}
    for new in filter(None, moments):
        old = merged.get(new.at, new)
        merged[new.at] = Moment(new.at, old.follows_work or new.follows_work, old.begins_wait or new.begins_wait)
    return sorted(merged.values())


def pauses_between(moments: Sequence[Moment]) -> Iterator[Pause]:
    """Each pause lies between two neighbours, so a late event changes only those around it."""
    for earlier, later in pairwise(moments):
        if earlier.begins_wait or not later.follows_work or later.at - earlier.at > LONGEST_GAP:
            yield Pause(earlier.at, later.at)


def worked_between(start: datetime, end: datetime, pauses: Iterable[Pause]) -> timedelta:
    overlaps = (min(end, pause.end) - max(start, pause.start) for pause in pauses)
    return max(end - start - sum((each for each in overlaps if each > timedelta()), timedelta()), timedelta())


def _asks(event: ToolCallEvent) -> bool:
    return not event.has_result and family_of(Call(call_id="", tool=event.tool, started_at=time_of(event))) == "ask"
