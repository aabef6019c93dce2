"""Timestamps for events that arrive without one."""

from datetime import datetime, timedelta

from todoboard.events.types import BaseEvent

TICK = timedelta(microseconds=1)


def time_of(event: BaseEvent) -> datetime:
    """The time of a logged event. Every event gets one on its way into the log."""
    if event.at is None:
        raise ValueError("this event has not been given a time yet")
    return event.at


def after(previous: datetime | None, moment: datetime) -> datetime:
    """Return `moment`, moved if need be to sort after `previous`, even on a coarse or stepping clock."""
    return moment if previous is None or moment > previous else previous + TICK
