"""Leave out the messages that a second, differing copy of a transcript gives under new ids.

Where a format has no ids, a reader names a message after its content. So a copy in which the text was cut or edited
looks new, but it has the first one's time. The first goes on counting, as for a call, and the copy stays in the log.
"""

from collections import defaultdict
from datetime import datetime

from sessions.models import LogEvent, Message
from sessions.projections.batch import Batch, LoggedEvent
from todoboard.events import feeds
from todoboard.events.types import Event, MessageEvent

_OPENING_CHARS = 20

_Place = tuple[int, str, datetime]
"""The top-level session, the agent and the time. A reader gives no two of an agent's events the same time."""


def drop(batch: Batch) -> None:
    """Needs the agents loaded. It costs a query only for a transcript's message that is not its agent's latest."""
    said = [logged for logged in batch.events if _is_said_in_a_transcript(logged.event)]
    known: dict[_Place, list[Event]] = defaultdict(list)
    for record, event in _stored_beside(batch, said):
        known[_place(record)].append(event)
    copies = set()
    for logged in said:
        firsts = known[_place(logged.record)]
        if any(_copies(logged.event, first) for first in firsts):
            copies.add(logged.record.pk)
        else:
            firsts.append(logged.event)
    if copies:
        batch.events = [_without_text(logged) if logged.record.pk in copies else logged for logged in batch.events]


def _is_said_in_a_transcript(event: Event) -> bool:
    return isinstance(event, MessageEvent) and event.feed == feeds.TRANSCRIPT and bool(event.text)


def _stored_beside(batch: Batch, said: list[LoggedEvent]) -> list[tuple[LogEvent, Event]]:
    """The projected messages that have the time of one of these."""
    # The row's own column is still as it was before the batch.
    late = [logged for logged in said if logged.record.at <= batch.agent_of(logged).updated_at]
    if not late:
        return []
    agents = {agent.pk: agent for agent in map(batch.agent_of, late)}
    rows = Message.objects.filter(session__in=agents, at__in={logged.record.at for logged in late})
    positions = defaultdict(list)
    for pk, seq in rows.values_list("session", "seq"):
        positions[agents[pk].root].append(seq)
    return [
        (record, record.as_event(root.name))
        for root, seqs in positions.items()
        for record in root.log.filter(seq__in=seqs)
    ]


def _place(record: LogEvent) -> _Place:
    return record.session_id, record.agent, record.at


def _copies(later: Event, first: Event) -> bool:
    if not (isinstance(later, MessageEvent) and isinstance(first, MessageEvent)):
        return False
    # A reader that lacks a time counts on in microseconds, and in a rewritten file those name other messages.
    has_own_time = later.at is not None and later.at.microsecond % 1000 == 0
    starts_alike = later.text[:_OPENING_CHARS] == first.text[:_OPENING_CHARS]
    return (later.feed, later.role) == (first.feed, first.role) and (has_own_time or starts_alike)


def _without_text(logged: LoggedEvent) -> LoggedEvent:
    """Later stages pass over a message with no text."""
    return logged._replace(event=logged.event.model_copy(update={"text": ""}))
