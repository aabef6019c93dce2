"""Finds the call that a wait is about, for agents whose permission requests carry no call id."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from todoboard.events.headline import headline


class KnownCall(NamedTuple):
    """What matching needs to know of a call."""

    call_id: str
    tool: str
    headline: str
    started_at: datetime


def likeness(call: KnownCall, tool: str | None, reason: str | None) -> int:
    """How well a call fits a request's text: 2 if it is the call's subject, 1 if it holds it, or else 0."""
    if not (reason and call.headline):
        return 0
    if headline(reason) == call.headline:
        return 2
    names_tool = call.tool == tool or reason.startswith(f"{call.tool} ")
    return int(names_tool and call.headline.removesuffix("…") in " ".join(reason.split()))


def best_call(
    calls: Iterable[KnownCall], tool: str | None, reason: str | None, taken: Collection[str | None]
) -> KnownCall | None:
    """The open call that a request is most likely about. `taken` are the ids of calls that already have a wait."""

    def rank(call: KnownCall) -> tuple[object, ...]:
        fit = likeness(call, tool, reason)
        quoted = len(call.headline) if fit else 0
        return fit, quoted, call.call_id not in taken, call.tool == tool, call.started_at, call.call_id

    return max((call for call in calls if call.tool == tool or likeness(call, tool, reason)), key=rank, default=None)
