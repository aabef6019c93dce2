"""Tells events that are too late to be projected in place. The stages would redo all that came after them at once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sessions.models import AgentSession
from sessions.projections.batch import LoggedEvent, Stretch
from todoboard.events.types import ConversationEvent, MarkerEvent, StateEvent

MOST_EVENTS_REDONE = 2000
"""More than a piece of a rebuild, since redoing an event costs less than replaying it, and hides nothing."""


def sessions_far_behind(events: Iterable[LoggedEvent]) -> list[AgentSession]:
    by_root = defaultdict(list)
    for logged in events:
        if (root := logged.record.session).log_length > MOST_EVENTS_REDONE and not root.is_rebuilding:
            by_root[root].append(logged)
    return [root for root, news in by_root.items() if are_far_behind(root, news)]


def are_far_behind(root: AgentSession, news: Sequence[LoggedEvent]) -> bool:
    """For a session's events in the log's order. It costs a query only if one is older than the session's latest."""
    times = (each.record.at for each in news if isinstance(each.event, ConversationEvent | StateEvent | MarkerEvent))
    earliest = min(times, default=root.updated_at)
    if earliest >= root.updated_at or (known := news[0].record.seq - 1) <= MOST_EVENTS_REDONE:
        return False
    return Stretch(known).events_of(root).filter(at__gt=earliest).order_by()[MOST_EVENTS_REDONE:].exists()
