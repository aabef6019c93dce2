"""Project what a person typed as they refused a call onto the conversation, where it reads like a prompt."""

from collections import defaultdict

from sessions.db.bulk import insert_rows
from sessions.models import LogEvent, Message
from sessions.projections.batch import Batch
from sessions.queries.calls import records_of_calls
from todoboard.events.refusals import words_with_refusal
from todoboard.events.types import CallEvent


def save(batch: Batch) -> None:
    """Add one message for each such call, however many feeds report its result."""
    rows = [merged.row for merged in batch.calls.values() if words_with_refusal(merged.call)]
    if not rows:
        return
    agents = {(row.root_id, row.session.agent, row.call_id): row.session for row in rows}
    call_ids = defaultdict(set)
    for row in rows:
        call_ids[row.root_id].add(row.call_id)
    reports: dict[tuple[int, str, str], list[LogEvent]] = defaultdict(list)
    for record in records_of_calls(call_ids):
        if agent := agents.get(key := (record.session_id, record.agent, record.call_id)):
            event = record.as_event(agent.name)
            if isinstance(event, CallEvent) and words_with_refusal(event):
                reports[key].append(record)
    messages = []
    for key, records in reports.items():
        agent, first = agents[key], min(records, key=lambda record: (record.at, record.feed))
        agent.messages.filter(kind=Message.Kind.REFUSAL, at__in=[record.at for record in records]).filter(
            seq__in=[record.seq for record in records]
        ).delete()
        messages.append(Message(session=agent, seq=first.seq, at=first.at, kind=Message.Kind.REFUSAL, is_landmark=True))
    insert_rows(Message, messages)
