"""Append events to their sessions' logs."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from sessions import projections
from sessions.actions import retellings
from sessions.actions.keys import confirm_keys
from sessions.actions.log_entries import System
from sessions.db.bulk import candidates, insert_rows, save_rows
from sessions.db.prepared import prepared
from sessions.models import AgentSession, ApiKey, LogEvent
from sessions.privacy.admission import Admission
from sessions.projections.arrivals import project_arrivals
from sessions.projections.batch import Batch, LoggedEvent
from sessions.signals import announce
from todoboard.events import chain
from todoboard.events.amendments import amendment_id, amendment_to, has_price_details
from todoboard.events.payloads import ARRIVAL_ID, payload_of, source_id_of
from todoboard.events.timing import after
from todoboard.events.types import CallEvent, CommitEvent, Event

NOT_YOURS = "session: it belongs to someone else in this project; choose another name"
ERASED = "session: it was erased, and this was part of it. Send new events, or choose another name."


class Submission:
    """One request's events. They are serialised here, so that the one writer does not have to."""

    def __init__(self, key: ApiKey, events: Sequence[Event], *, wants_plan: bool = False) -> None:
        """With `wants_plan`, the last event is a todo call, and the receipt tells what it did."""
        self.key = key
        self.events = events
        self.wants_plan = wants_plan
        self.payloads = [payload_of(event) for event in events]
        self.source_ids = [source_id_of(*pair) for pair in zip(events, self.payloads, strict=True)]
        self.size = sum(map(len, self.payloads))


class PlanAfterCall(NamedTuple):
    agent_uid: UUID
    plan_data: dict[str, Any]
    fault: str | None
    """Why the call could not be read."""


@dataclass
class Receipt:
    """What became of a submission. It holds no rows, since it may come from another process."""

    key_revoked: bool = False
    accepted: int = 0
    duplicates: int = 0
    erased: int = 0
    """How many of the duplicates were events of a session that has been erased."""
    refused: list[int] = field(default_factory=list)
    """Positions of the events that addressed someone else's session."""
    altered: dict[int, Event] = field(default_factory=dict)
    """By position, the events that a project's patterns or an erasure changed, as they now are."""
    session_ids: set[int] = field(default_factory=set)
    """The top-level sessions whose logs it extended."""
    plan: PlanAfterCall | None = None
    """None also for a call that was resent, or that was left to a rebuild."""


@transaction.atomic
def append(submissions: Sequence[Submission], *, project: bool = True) -> list[Receipt]:
    """Log and project several requests in one transaction.

    Without `project`, the sessions are only marked for a rebuild, so that a fault in a projection loses no event.
    """
    return append_with_keys(submissions, confirm_keys({submission.key for submission in submissions}), project=project)


def append_with_keys(
    submissions: Sequence[Submission], valid_keys: Collection[ApiKey], *, project: bool = True
) -> list[Receipt]:
    """`append`, for a caller that sees to the transaction and to the keys."""
    batch = Batch(is_replay=False)
    receipts = [Receipt(key_revoked=submission.key not in valid_keys) for submission in submissions]
    admitted = [submission for submission in submissions if submission.key in valid_keys]
    logs = _Logs(admitted, batch)
    for submission, receipt in zip(submissions, receipts, strict=True):
        if not receipt.key_revoked:
            logs.take(submission, receipt)

    insert_rows(LogEvent, [logged.record for logged in batch.events])
    changed = {logged.record.session for logged in batch.events}
    if project:
        project_arrivals(batch)
        retellings.note(logs.resends)
        for submission, receipt in zip(submissions, receipts, strict=True):
            if submission.wants_plan and receipt.session_ids:
                receipt.plan = logs.plan_after(submission)
    else:
        for session in changed:
            session.projection_version = 0
        save_rows(AgentSession, changed)
    announce(changed)
    return receipts


@transaction.atomic
def append_as_server(root: AgentSession, event: Event) -> None:
    """Log and project an event that no key sent, such as the end of a wait that a verdict has settled."""
    batch = Batch(is_replay=False)
    session = _lock_sessions([(root.project_id, root.name)])[root.project_id, root.name]
    record = _extend(session, event, event.id or "", payload_of(event), System.SERVER.value, timezone.now())
    batch.events.append(_as_logged(record, event))
    insert_rows(LogEvent, [record])
    project_arrivals(batch)
    announce([session])


class _Logs:
    """The logs that a group of submissions addresses, locked until the transaction ends."""

    def __init__(self, submissions: Sequence[Submission], batch: Batch) -> None:
        self.batch = batch
        self.now = timezone.now()
        self.resends: list[retellings.Resend] = []
        names = {(each.key.project_id, event.session) for each in submissions for event in each.events}
        self.sessions = _lock_sessions(names)
        # Read under the locks, so that an erasure is either seen here or has yet to begin.
        self.admission = Admission(names, self.sessions.values())
        self._open_new_sessions(submissions)
        self.payloads = self._logged_payloads(submissions)

    def take(self, submission: Submission, receipt: Receipt) -> None:
        key = submission.key
        redactor = self.admission.redactor(key.project_id)
        for position, sent in enumerate(submission.events):
            source_id = submission.source_ids[position]
            if self.admission.is_of_erased_session(key.project_id, sent, source_id):
                receipt.duplicates += 1
                receipt.erased += 1
                continue
            session = self.sessions[key.project_id, sent.session]
            if session.owner_id != key.user_id:
                receipt.refused.append(position)
                continue
            event = self.admission.without_erased_content(session, redactor.event(sent) if redactor else sent)
            payload = submission.payloads[position]
            if event is not sent:
                receipt.altered[position], payload = event, payload_of(event)
            identity = (session.pk, event.agent or "", event.feed, source_id)
            known = self.payloads.get(identity) if source_id else None
            if isinstance(event, CallEvent) and (known not in (None, payload) if event.id else event.has_result):
                self.resends.append(retellings.Resend(session, event, key, redactor))
            if known is None:
                self._append(session, event, source_id, payload, key, receipt)
                receipt.accepted += 1
            else:
                receipt.duplicates += 1
                if known != payload and (amendment := amendment_to(known, event)):
                    self._amend(session, amendment, key, receipt)

    def plan_after(self, submission: Submission) -> PlanAfterCall | None:
        """Call it once the batch is projected."""
        call = submission.events[-1]
        root = self.sessions[submission.key.project_id, call.session]
        agent = self.batch.sessions.get((root.pk, call.agent or ""))
        merged = self.batch.calls.get((agent.pk, call.call_id)) if agent and isinstance(call, CallEvent) else None
        if not (agent and merged and (outcome := merged.outcome)):
            return None
        plan_data = agent.plan_data if outcome.plan is agent.plan else outcome.plan.model_dump(mode="json")
        return PlanAfterCall(agent.uid, plan_data, outcome.note if outcome.effect == "unreadable" else None)

    def _append(
        self, session: AgentSession, event: Event, source_id: str, payload: str, key: ApiKey, receipt: Receipt
    ) -> None:
        self.payloads[session.pk, event.agent or "", event.feed, source_id] = payload
        record = _extend(session, event, source_id, payload, key.prefix, self.now)
        self.batch.events.append(_as_logged(record, event))
        receipt.session_ids.add(session.pk)

    def _amend(self, session: AgentSession, amendment: Event, key: ApiKey, receipt: Receipt) -> None:
        source_id = amendment.id or ""
        if (session.pk, amendment.agent or "", amendment.feed, source_id) not in self.payloads:
            self._append(session, amendment, source_id, payload_of(amendment), key, receipt)

    def _open_new_sessions(self, submissions: Sequence[Submission]) -> None:
        first_keys: dict[tuple[int, str], ApiKey] = {}
        for submission in submissions:
            key = submission.key
            for event, source_id in zip(submission.events, submission.source_ids, strict=True):
                name = (key.project_id, event.session)
                is_new = name not in self.sessions and name not in first_keys
                if is_new and not self.admission.is_of_erased_session(key.project_id, event, source_id):
                    first_keys[name] = key
        new = {
            name: AgentSession(project_id=name[0], name=name[1], owner=key.user, projection_version=projections.VERSION)
            for name, key in sorted(first_keys.items())  # In one order, so that two processes do not deadlock.
        }
        insert_rows(AgentSession, list(new.values()))
        self.sessions |= new

    def _logged_payloads(self, submissions: Sequence[Submission]) -> dict[tuple[int, str, str, str], str]:
        """Of the events that may be resends, by session, agent, feed and source id."""
        wanted = defaultdict(set)
        for submission in submissions:
            for event, source_id in zip(submission.events, submission.source_ids, strict=True):
                session = self.sessions.get((submission.key.project_id, event.session))
                if source_id and session and session.log_length:
                    wanted[session.pk].add(source_id)
                    if has_price_details(event):
                        wanted[session.pk].add(amendment_id(source_id))
        return {row[:4]: row[4] for row in candidates(_payloads_by_source_id, wanted)}


@prepared
def _payloads_by_source_id(sessions: Collection[int], source_ids: Collection[str]) -> QuerySet[LogEvent, Any]:
    records = LogEvent.objects.filter(session__in=sessions, source_id__in=source_ids)
    return records.values_list("session_id", "agent", "feed", "source_id", "payload")


def _lock_sessions(names: Collection[tuple[int, str]]) -> dict[tuple[int, str], AgentSession]:
    by_project = defaultdict(set)
    for project_id, name in sorted(names):
        by_project[project_id].add(name)
    return {(found.project_id, found.name): found for found in candidates(_locked_sessions, by_project)}


@prepared
def _locked_sessions(projects: Collection[int], names: Collection[str]) -> QuerySet[AgentSession]:
    sessions = AgentSession.objects.filter(project__in=projects, name__in=names, agent="")
    return sessions.select_related("owner").select_for_update(of=["self"]).order_by("pk")


def _as_logged(record: LogEvent, event: Event) -> LoggedEvent:
    """The event as a rebuild would read it, with any time and id that the log has given it."""
    is_same = event.at == record.at and event.id == record.source_id
    return LoggedEvent(record, event if is_same else event.model_copy(update={"at": record.at, "id": record.source_id}))


def _extend(session: AgentSession, event: Event, source_id: str, payload: str, writer: str, now: datetime) -> LogEvent:
    received_at = after(session.received_at if session.log_length else None, now)
    salt = chain.new_salt()
    record = LogEvent(
        session=session,
        seq=session.log_length + 1,
        type=event.type,
        agent=event.agent or "",
        feed=event.feed,
        source_id=source_id or ARRIVAL_ID + received_at.isoformat(),
        call_id=(event.call_id or "") if isinstance(event, CallEvent | CommitEvent) else "",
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
