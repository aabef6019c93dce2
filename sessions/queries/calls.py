"""A call's input and result, which live in the log."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sessions.bulk import candidates
from sessions.models import LogEvent, ToolCall
from todoboard.events.calls import Call, merge_call
from todoboard.events.types import CallEvent


def logged_events(rows: Iterable[ToolCall]) -> dict[tuple[int, str], list[CallEvent]]:
    """The events that count towards each call, by its session and call id."""
    agents = {}
    call_ids = defaultdict(set)
    for row in rows:
        agents[row.session.root_id, row.session.agent, row.call_id] = row.session
        call_ids[row.session.root_id].add(row.call_id)
    events: dict[tuple[int, str], list[CallEvent]] = defaultdict(list)
    records = candidates(LogEvent.objects.exclude(payload=""), "session", "call_id", call_ids)
    for record in sorted(records, key=lambda record: record.seq):
        if agent := agents.get((record.session_id, record.agent, record.call_id)):
            event = record.as_event(agent.name)
            if isinstance(event, CallEvent) and agent.summary.counts(event):
                events[agent.pk, record.call_id].append(event)
    return dict(events)


def whole_call(row: ToolCall) -> Call:
    return merge_call(logged_events([row])[row.session_id, row.call_id])


@dataclass(frozen=True, slots=True)
class CallDetail:
    call: Call
    is_erased: bool


def call_detail(row: ToolCall) -> CallDetail:
    call, agent = whole_call(row), row.session
    records = LogEvent.objects.filter(session=agent.root_id, agent=agent.agent, call_id=row.call_id)
    return CallDetail(call, call.withheld and any(record.is_erased for record in records))
