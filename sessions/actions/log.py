"""Append events to their sessions' logs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from sessions.actions import projection
from sessions.actions.keys import confirm_keys
from sessions.actions.projection.batch import Batch, Entry
from sessions.actions.rebuild import rebuild
from sessions.bulk import candidates, save_rows
from sessions.live.changes import announce
from sessions.models import AgentSession, ApiKey, LogEvent
from todoboard.events import chain
from todoboard.events.payloads import payload_of, source_id_of
from todoboard.events.timing import after
from todoboard.events.types import CallEvent, Event

NOT_YOURS = "session: it belongs to someone else in this project; choose another name"


class Submission:
    """One request's events. They are serialised here, so that the one writer does not have to."""

    def __init__(self, key: ApiKey, events: Sequence[Event]) -> None:
        self.key = key
        self.events = events
        self.payloads = [payload_of(event) for event in events]
        self.source_ids = [source_id_of(*pair) for pair in zip(events, self.payloads, strict=True)]
        self.size = sum(map(len, self.payloads))


@dataclass
class Receipt:
    batch: Batch
    """What the commit changed, including other requests' changes."""
    key_revoked: bool = False
    accepted: int = 0
    duplicates: int = 0
    refused: list[int] = field(default_factory=list)
    """Positions of the events that addressed someone else's session."""


@transaction.atomic
def append(submissions: Sequence[Submission], *, project: bool = True) -> list[Receipt]:
    """Log and project several requests in one transaction.

    Without `project`, the sessions are only marked for a rebuild, so that a fault in a projection loses no event.
    """
    batch = Batch()
    valid_keys = confirm_keys({submission.key for submission in submissions})
    receipts = [Receipt(batch, key_revoked=submission.key not in valid_keys) for submission in submissions]
    admitted = [submission for submission in submissions if submission.key in valid_keys]
    logs = _Logs(admitted)
    for submission, receipt in zip(submissions, receipts, strict=True):
        if not receipt.key_revoked:
            logs.take(submission, receipt)

    LogEvent.objects.bulk_create(entry.record for entry in batch.entries)
    changed = {entry.record.session for entry in batch.entries}
    if project:
        for session in projection.project(batch):
            rebuild(session)
    else:
        for session in changed:
            session.projection_version = 0
        save_rows(AgentSession, changed)
    announce(changed)
    return receipts


class _Logs:
    """The logs that a group of submissions addresses, locked until the transaction ends."""

    def __init__(self, submissions: Sequence[Submission]) -> None:
        self.sessions = _open_sessions(submissions)
        self.now = timezone.now()
        wanted = defaultdict(set)
        for submission in submissions:
            for event, source_id in zip(submission.events, submission.source_ids, strict=True):
                if source_id:
                    wanted[self.sessions[submission.key.project_id, event.session].pk].add(source_id)
        identities = LogEvent.objects.values_list("session_id", "agent", "feed", "source_id")
        self.seen = set(candidates(identities, "session", "source_id", wanted))

    def take(self, submission: Submission, receipt: Receipt) -> None:
        key = submission.key
        for position, event in enumerate(submission.events):
            session = self.sessions[key.project_id, event.session]
            source_id = submission.source_ids[position]
            identity = (session.pk, event.agent or "", event.feed, source_id)
            if session.owner_id != key.user_id:
                receipt.refused.append(position)
            elif source_id and identity in self.seen:
                receipt.duplicates += 1
            else:
                self.seen.add(identity)
                record = _extend(session, event, source_id, submission.payloads[position], key.prefix, self.now)
                logged = event.model_copy(update={"at": record.at, "id": source_id or None})
                receipt.batch.entries.append(Entry(record, logged))
                receipt.accepted += 1


def _open_sessions(submissions: Sequence[Submission]) -> dict[tuple[int, str], AgentSession]:
    first_keys: dict[tuple[int, str], ApiKey] = {}
    names = defaultdict(set)
    for submission in submissions:
        for event in submission.events:
            first_keys.setdefault((submission.key.project_id, event.session), submission.key)
            names[submission.key.project_id].add(event.session)
    stored = AgentSession.objects.filter(agent="").select_related("owner").select_for_update(of=["self"])
    sessions = {(found.project_id, found.name): found for found in candidates(stored, "project", "name", names)}
    new = [
        AgentSession(project_id=project_id, name=name, owner=key.user, projection_version=projection.VERSION)
        for (project_id, name), key in first_keys.items()
        if (project_id, name) not in sessions
    ]
    AgentSession.objects.bulk_create(new)
    return sessions | {(session.project_id, session.name): session for session in new}


def _extend(session: AgentSession, event: Event, source_id: str, payload: str, writer: str, now: datetime) -> LogEvent:
    received_at = after(session.received_at if session.log_length else None, now)
    salt = chain.new_salt()
    record = LogEvent(
        session=session,
        seq=session.log_length + 1,
        type=event.type,
        agent=event.agent or "",
        feed=event.feed,
        source_id=source_id,
        call_id=event.call_id if isinstance(event, CallEvent) else "",
        at=event.at or received_at,
        received_at=received_at,
        writer=writer,
        payload=payload,
        salt=salt,
        digest=chain.payload_digest(salt, payload),
    )
    record.hash = chain.link(session.head or chain.genesis(str(session.uid), session.name), record)
    session.head, session.log_length, session.received_at = record.hash, record.seq, received_at
    return record
