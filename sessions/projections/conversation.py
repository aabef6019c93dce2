"""Project messages and markers onto rows, and their tokens onto the agent's summary."""

import re

from sessions.db.bulk import insert_rows
from sessions.models import AgentSession, LogEvent, Message
from sessions.projections.batch import Batch
from todoboard.events.tokens import add_usage
from todoboard.events.types import MarkerEvent, MessageEvent

_SLASH_COMMAND = re.compile(r"/[\w:-]+(?: |$)")


def save(batch: Batch) -> None:
    """Needs the summaries to know every feed in the batch, and not to be saved yet."""
    rows = []
    for logged in batch.events:
        agent, event = batch.agent_of(logged), logged.event
        if isinstance(event, MarkerEvent):
            rows.append(_row(agent, logged.record, event.kind, is_landmark=True))
        elif isinstance(event, MessageEvent) and agent.summary.counts(event):
            add_usage(agent.summary.tokens, event)
            # A response that only called tools is sent for its tokens, and has nothing to read.
            if event.text.strip() or (event.withheld and (logged.record.is_erased or not event.usage)):
                rows.append(_row(agent, logged.record, event.role, is_landmark=_is_prompt(event)))
    insert_rows(Message, rows)


def _is_prompt(event: MessageEvent) -> bool:
    """Readers report a slash command as the system's, but it is a person who starts a turn with it."""
    return event.role == "user" or (event.role == "system" and bool(_SLASH_COMMAND.match(event.text)))


def _row(agent: AgentSession, record: LogEvent, kind: str, *, is_landmark: bool) -> Message:
    return Message(session_id=agent.pk, seq=record.seq, at=record.at, kind=kind, is_landmark=is_landmark)
