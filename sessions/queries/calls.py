"""Loading tool calls, with the inputs and results that are stored only in the log."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter

from django.db.models import QuerySet

from sessions.db.bulk import candidates
from sessions.db.prepared import prepared
from sessions.models import LogEvent, ToolCall
from todoboard.events.calls import Call, merge_call
from todoboard.events.types import CallEvent


def calls_by_id(call_ids: Mapping[int, Collection[str]]) -> list[ToolCall]:
    """The calls with these ids, given per agent.

    Many agents number their calls from 1, so primary keys are matched first, and only the right rows are loaded.
    """
    return calls_by_key([pk for agent, call_id, pk in candidates(_call_keys, call_ids) if call_id in call_ids[agent]])


@prepared
def _call_keys(agents: Collection[int], call_ids: Collection[str]) -> QuerySet[ToolCall, tuple[int, str, int]]:
    return ToolCall.objects.filter(session__in=agents, call_id__in=call_ids).values_list("session", "call_id", "pk")


@prepared
def calls_by_key(keys: Collection[int]) -> QuerySet[ToolCall]:
    return ToolCall.objects.filter(pk__in=keys)


def records_of_calls(call_ids: Mapping[int, Collection[str]]) -> list[LogEvent]:
    """The log records of these calls, given per top-level session. May include other calls' records."""
    # Sorted here: asked for an order, SQLite walks the session's whole log instead of its index of calls.
    return sorted(candidates(_records_by_call_id, call_ids), key=attrgetter("seq"))


@prepared
def _records_by_call_id(sessions: Collection[int], call_ids: Collection[str]) -> QuerySet[LogEvent]:
    return LogEvent.objects.filter(session__in=sessions, call_id__in=call_ids)


def logged_events(rows: Iterable[ToolCall]) -> dict[tuple[int, str], list[CallEvent]]:
    """The events that count towards each call, by its session and call id."""
    agents = {}
    call_ids = defaultdict(set)
    for row in rows:
        agents[row.session.root_id, row.session.agent, row.call_id] = row.session
        call_ids[row.session.root_id].add(row.call_id)
    events: dict[tuple[int, str], list[CallEvent]] = defaultdict(list)
    for record in records_of_calls(call_ids):
        if record.payload and (agent := agents.get((record.session_id, record.agent, record.call_id))):
            event = record.as_event(agent.name)
            if isinstance(event, CallEvent) and agent.summary.counts(event):
                events[agent.pk, record.call_id].append(event)
    return dict(events)


def whole_call(row: ToolCall) -> Call:
    """A call with its full input and result, merged from its logged events."""
    return merge_call(logged_events([row])[row.session_id, row.call_id])


@dataclass(frozen=True, slots=True)
class CallDetail:
    """A full call, and whether its content is missing because it was erased."""

    call: Call
    is_erased: bool


def call_detail(row: ToolCall) -> CallDetail:
    call, agent = whole_call(row), row.session
    records = LogEvent.objects.filter(session=agent.root_id, agent=agent.agent, call_id=row.call_id)
    return CallDetail(call, call.withheld and any(record.is_erased for record in records))
