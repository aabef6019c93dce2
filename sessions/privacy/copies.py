"""Selects the records of a session's log that an erasure should cover."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from django.db.models import Q

from sessions.log_entries.base import types_with_free_text
from sessions.models import AgentSession, LogEvent, Retelling
from sessions.models.log import LogEventQuerySet
from sessions.privacy.payloads import has_content, holds
from todoboard.events import feeds
from todoboard.events.excising import caseless
from todoboard.events.feeds import TRANSCRIPT
from todoboard.events.remains import gists_of, remains_of, shares_call_ids, texts_in
from todoboard.events.types import CallEvent, Event
from todoboard.events.verifying import ERASURE


def erasable(session: AgentSession) -> LogEventQuerySet:
    """Return the records of a session's log that are of a kind that can be erased. Some may have been already."""
    return session.root.log.filter(~Q(feed=feeds.LOG_ENTRY) | Q(type__in=erasable_entry_types()))


def erasable_entry_types() -> set[str]:
    """Return the types of people's log entries that can be erased.

    An erasure itself must stay, or the events that it accounts for would count as altered.
    """
    return types_with_free_text() - {ERASURE}


def holding(session: AgentSession, text: str, after: int = 0) -> list[LogEvent]:
    """Return the erasable records, after a position, that would show this text on a page or in search."""
    records = erasable(session).filter(seq__gt=after).order_by("seq")
    return [record for record in records.iterator(chunk_size=200) if holds(record, text)]


def may_have_later_copies(session: AgentSession, records: Collection[LogEvent], after: int) -> bool:
    """Whether `with_copies` may have more to add, from the agents' events after a position."""

    def marks(record: LogEvent) -> set[object]:
        place = (record.agent, record.call_id or record.at)
        return {place, *(() if record.is_entry else gists_of(record.as_event(session.name)))}

    known = {mark for record in records for mark in marks(record)}
    later = session.root.log.by_agents().filter(seq__gt=after)
    return bool(known) and any(known & marks(record) for record in later.iterator(chunk_size=200))


def names_hold(session: AgentSession, text: str) -> bool:
    """Whether a text is also in the names and ids that erasure keeps, which go only with the whole session."""
    events = (record.as_event(session.name) for record in session.root.log.by_agents().iterator(chunk_size=200))
    kept = (remains_of(event).model_dump(exclude={"type", "role", "state", "kind"}) for event in events)
    return any(caseless(text) in caseless(name) for fields in kept for name in texts_in(fields))


def with_copies(session: AgentSession, chosen: Collection[LogEvent]) -> list[LogEvent]:
    """The chosen records, the rest of their calls, and what any feed repeats of them, in the log's order."""
    found = _whole_calls(session, chosen)
    found = _whole_calls(session, [*found, *_repeats(session, found)])
    return sorted(filter(has_content, found), key=lambda record: record.seq)


def _whole_calls(session: AgentSession, records: Collection[LogEvent]) -> set[LogEvent]:
    retellings = list(Retelling.objects.filter(record__session=session.root_id).select_related("record", "original"))
    found = set(records)
    found |= {row.original for row in retellings if row.record in found}
    calls = {(record.agent, record.call_id) for record in found if record.call_id}
    candidates = erasable(session).filter(call_id__in={call_id for _, call_id in calls})
    found |= {record for record in candidates if (record.agent, record.call_id) in calls}
    # A differing copy of a transcript gives a message other words and another id, but the same time.
    said = {(record.agent, record.at) for record in found if (record.type, record.feed) == ("message", TRANSCRIPT)}
    alike = erasable(session).filter(type="message", feed=TRANSCRIPT, at__in={at for _, at in said})
    found |= {record for record in alike if (record.agent, record.at) in said}
    return found | {row.record for row in retellings if row.original in found}


def _repeats(session: AgentSession, records: Collection[LogEvent]) -> Iterator[LogEvent]:
    sources = defaultdict(list)
    for event in (record.as_event(session.name) for record in records if not record.is_entry):
        for gist in gists_of(event):
            sources[gist].append(event)
    for record in erasable(session).by_agents().iterator(chunk_size=200) if sources else ():
        event = record.as_event(session.name)
        if any(_may_copy(event, source) for gist in gists_of(event) for source in sources.get(gist, ())):
            yield record


def _may_copy(event: Event, source: Event) -> bool:
    """Two calls with the same words are two calls, unless they come from feeds that name calls differently."""
    if isinstance(event, CallEvent) and isinstance(source, CallEvent):
        return event.feed != source.feed and not (shares_call_ids(event) and shares_call_ids(source))
    return True
