"""Erase a text, events or sessions. Once that has committed, `scrub` takes them out of the database's files."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from operator import attrgetter

from django.db import DatabaseError, connection, transaction
from django.db.models import F, Q
from django.utils import timezone

from sessions import projections
from sessions.actions import log_entries
from sessions.actions.answers import prompts
from sessions.log_entries.erasure import EventsErased, SessionErased
from sessions.models import AgentSession, ErasedSession, LogEvent, Policy
from sessions.models.session import AgentSessionQuerySet
from sessions.privacy import payloads
from sessions.privacy.admission import fingerprints_of, trace_of
from sessions.privacy.copies import erasable, holding, with_copies
from sessions.projections import search
from sessions.projections.rebuild import rebuild
from sessions.queries.erasure_effects import Effects, Holdings
from sessions.signals import announce
from todoboard.events.excising import excised
from todoboard.events.payloads import ARRIVAL_ID
from todoboard.events.verifying import remains_digest

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Erased:
    """What an erasure did, or would do."""

    records: list[LogEvent]
    """All that it changed, as they were before."""
    whole: set[int]
    """The positions of those that lost all their content."""
    losses: list[str]
    """What else went with them."""


def erase_events(
    session: AgentSession, positions: Collection[int], by: log_entries.Actor, reason: str = ""
) -> list[LogEvent]:
    """Erase the records at these positions of the log, with their copies. Returns all that it erased."""
    return erase(session, by, positions=positions, reason=reason).records


@transaction.atomic
def erase(
    session: AgentSession, by: log_entries.Actor, *, positions: Collection[int] = (), text: str = "", reason: str = ""
) -> Erased:
    """Erase the records at some positions whole, or cut a text out of every record that shows it.

    A record from which the text cannot be cut goes whole. Events that arrive later lose the text too.
    """
    root = AgentSession.objects.select_for_update().get(pk=session.root_id)
    cut = {record: payloads.without(record, text) for record in holding(root, text)} if text else {}
    chosen = [*erasable(root).filter(seq__in=positions), *(record for record, left in cut.items() if left is None)]
    whole = with_copies(root, chosen)
    left = {record: payload for record, payload in cut.items() if payload} | {r: payloads.emptied(r) for r in whole}
    if not left:
        return Erased([], set(), [])
    if root.projection_version < projections.VERSION:
        rebuild(root)
    before = Holdings.of(root.pk)
    LogEvent.objects.bulk_update(
        [LogEvent(pk=record.pk, payload=payload, salt="") for record, payload in left.items()],
        ["payload", "salt"],
        batch_size=200,
    )
    prompts.close(root.prompts.all())  # An open prompt holds a copy of its call.
    rebuild(root)
    events = [record.as_event(root.name) for record in whole if not record.is_entry]
    entry = EventsErased(
        remains=dict(sorted((record.seq, remains_digest(payload)) for record, payload in left.items())),
        fingerprints=sorted({mark for event in events for mark in fingerprints_of(root, event)}),
        reason=excised(reason, text) if text else reason,
        excised=sorted(record.seq for record in left.keys() - whole),
        trace=trace_of(root, text) if text else None,
        anchors=Effects(before, Holdings.of(root.pk), text).anchors(),
    )
    log_entries.record(root, entry, by)
    Policy.objects.filter(pk=root.project_id).update(scrubs_due=F("scrubs_due") + 1)
    losses = list(Effects(before, Holdings.of(root.pk), text).losses())
    return Erased(sorted(left, key=attrgetter("seq")), {record.seq for record in whole}, losses)


@transaction.atomic
def rehearse(
    session: AgentSession, by: log_entries.Actor, *, positions: Collection[int] = (), text: str = ""
) -> Erased:
    """Find out what `erase` would do, by doing it and rolling back. Nothing else could say so truly."""
    erased = erase(session, by, positions=positions, text=text)
    transaction.set_rollback(True)
    return erased


@transaction.atomic
def erase_session(session: AgentSession, by: log_entries.Actor, reason: str = "") -> None:
    """Erase a session with its subagents. The project's log keeps its id and its head hash."""
    if root := AgentSession.objects.select_for_update().filter(pk=session.root_id).first():
        _delete(root, by, reason)
        Policy.objects.filter(pk=root.project_id).update(scrubs_due=F("scrubs_due") + 1)


def expired_sessions(project_id: int, days: int) -> AgentSessionQuerySet:
    """By arrival, and not by the agent's own times, so that old transcripts outlast their import."""
    # From midnight, so that a day's sessions go together and the search index is rewritten once for them all.
    cutoff = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=days)
    return AgentSession.objects.top_level().filter(project=project_id, received_at__lt=cutoff)


def erase_expired_sessions() -> int:
    """Apply each project's retention, a session at a time so that writers get their turn. Returns how many went."""
    erased = 0
    for project_id, days in Policy.objects.exclude(retention_days=None).values_list("pk", "retention_days"):
        expired = expired_sessions(project_id, days or 0).filter(project__policy__retention_days=days)
        for pk in list(expired.values_list("pk", flat=True)):
            with transaction.atomic():
                # Asked again under the lock: an event may have come since, or an owner may have had second thoughts.
                if root := expired.select_for_update(of=["self"]).filter(pk=pk).first():
                    _delete(root, log_entries.System.RETENTION, "")
                    erased += 1
    return erased


def scrub() -> bool:
    """Rewrite the files that still hold erased text. False if that must wait; a background job then tries again."""
    due = list(Policy.objects.filter(scrubs_due__gt=0).values_list("pk", "scrubs_due"))
    if not due:
        return True
    try:
        # Free pages are zeroed as they are freed, but a page's unused middle can keep a row that has moved.
        done = clear_leftovers(vacuum=True)
    except DatabaseError as error:
        logger.warning("Erased text is still in the database's files (%s). Trying again.", type(error).__name__)
        return False
    for pk, count in due if done else ():
        Policy.objects.filter(pk=pk, scrubs_due=count).update(scrubs_due=0)
    return done


def clear_leftovers(*, vacuum: bool = False) -> bool:
    """Empty the search index of deleted words, and SQLite's write-ahead log. False if a reader was in the way."""
    search.purge()
    if connection.vendor != "sqlite":
        return True
    with connection.cursor() as cursor:
        if vacuum:
            cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not cursor.fetchone()[0]


def _delete(root: AgentSession, by: log_entries.Actor, reason: str) -> None:
    now = timezone.now()
    undated = (
        root.log.by_agents().exclude(source_id__startswith=ARRIVAL_ID).filter(Q(at=F("received_at")) | Q(at__gt=now))
    )
    ErasedSession.objects.create(
        uid=root.uid,
        project_id=root.project_id,
        name_digest=ErasedSession.digest_of(root.name),
        erased_at=now,
        undated=[ErasedSession.digest_of(*names) for names in undated.values_list("agent", "feed", "source_id")],
    )
    Policy.objects.update_or_create(project_id=root.project_id, defaults={"has_erasures": True})
    erased = SessionErased(id=root.uid, events=root.log_length, head=root.head, reason=reason)
    log_entries.record_in_project(root.project, erased, by)
    announce([root])
    root.delete()
