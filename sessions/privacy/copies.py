"""Selects the records of a session's log that an erasure should cover."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import orjson
from django.db.models import Q, Value
from django.db.models.functions import StrIndex

from sessions.log_entries.base import types_with_free_text
from sessions.models import AgentSession, LogEvent, Retelling
from sessions.models.log import LogEventQuerySet
from todoboard.events.payloads import ENTRY_FEED
from todoboard.events.remains import gists_of, shares_call_ids
from todoboard.events.types import CallEvent, Event
from todoboard.events.verifying import ERASURE


def erasable(session: AgentSession) -> LogEventQuerySet:
    """Return the records of a session's log whose content can still be erased."""
    return session.root.log.exclude(salt="").filter(~Q(feed=ENTRY_FEED) | Q(type__in=erasable_acts()))


def erasable_acts() -> set[str]:
    """Return the types of people's log entries that can be erased.

    An erasure itself must stay, or the events that it accounts for would count as altered.
    """
    return types_with_free_text() - {ERASURE}


def holding(session: AgentSession, text: str) -> LogEventQuerySet:
    """Return the erasable records that contain this exact text."""
    as_stored = orjson.dumps(text).decode()[1:-1]
    # Not `contains`, which ignores case on SQLite and limits the text's length.
    return erasable(session).alias(place=StrIndex("payload", Value(as_stored))).filter(place__gt=0)


def with_copies(session: AgentSession, chosen: Collection[LogEvent]) -> list[LogEvent]:
    """The chosen records, the rest of their calls, and what any feed repeats of them, in the log's order."""
    found = _whole_calls(session, chosen)
    found = _whole_calls(session, [*found, *_repeats(session, found)])
    return sorted(found, key=lambda record: record.seq)


def _whole_calls(session: AgentSession, records: Collection[LogEvent]) -> set[LogEvent]:
    retellings = list(Retelling.objects.filter(record__session=session.root_id).select_related("record", "original"))
    found = set(records)
    found |= {row.original for row in retellings if row.record in found}
    calls = {(record.agent, record.call_id) for record in found if record.call_id}
    candidates = erasable(session).filter(call_id__in={call_id for _, call_id in calls})
    found |= {record for record in candidates if (record.agent, record.call_id) in calls}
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
