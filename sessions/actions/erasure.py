"""Erase a text, events or sessions. Once that has committed, `scrub` takes them out of the database's files."""

import logging
import math
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from operator import attrgetter

from django.db import DatabaseError, connection, transaction
from django.db.models import F, Q
from django.utils import timezone

from sessions import projections
from sessions.actions import deletion, log_entries, rehearsal
from sessions.actions.answers import prompts
from sessions.actions.rebuilding import catch_up
from sessions.db import leftovers
from sessions.db.turns import piece_of_work
from sessions.log_entries.erasure import Anchors, EventsErased, SessionErased
from sessions.models import AgentSession, ErasedSession, Erasure, LogEvent, Policy
from sessions.models.session import AgentSessionQuerySet
from sessions.privacy import payloads
from sessions.privacy.admission import fingerprints_of, trace_of
from sessions.privacy.copies import erasable, holding, may_have_later_copies, with_copies
from sessions.projections import rebuild, search
from sessions.queries.erasure_effects import Effects, Holdings
from sessions.signals import announce
from todoboard.events.excising import excised
from todoboard.events.payloads import ARRIVAL_ID
from todoboard.events.verifying import remains_digest

logger = logging.getLogger(__name__)

_REHEARSALS = 3
_scrubbing = threading.Lock()


@dataclass(frozen=True)
class Erased:
    """What an erasure did, or would do."""

    records: list[LogEvent]
    """All that it changed, as they were before."""
    whole: set[int]
    """The positions of those that lost all their content."""
    losses: list[str]
    """What else went with them."""


@dataclass(frozen=True)
class _Order:
    """What an owner has asked to erase."""

    root_id: int
    by: log_entries.Actor
    positions: Collection[int]
    text: str
    reason: str = ""


@dataclass
class _Result:
    log_length: int
    """How much of the log was searched."""
    left: dict[LogEvent, str]
    """What remains of each record's payload."""
    whole: list[LogEvent]
    anchors: Anchors = field(default_factory=Anchors)
    losses: list[str] = field(default_factory=list)

    @property
    def erased(self) -> Erased:
        return Erased(sorted(self.left, key=attrgetter("seq")), {record.seq for record in self.whole}, self.losses)


def erase_events(
    session: AgentSession, positions: Collection[int], by: log_entries.Actor, reason: str = ""
) -> list[LogEvent]:
    """Erase the records at these positions of the log, with their copies. Returns all that it erased."""
    return erase(session, by, positions=positions, reason=reason).records


def erase(
    session: AgentSession, by: log_entries.Actor, *, positions: Collection[int] = (), text: str = "", reason: str = ""
) -> Erased:
    """Erase the records at some positions whole, or cut a text out of every record that shows it.

    A record from which the text cannot be cut goes whole. Events that arrive later lose the text too.
    """
    order = _Order(session.root_id, by, positions, text, reason)
    for _ in range(_REHEARSALS if _is_worth_a_copy(order) else 0):
        with rehearsal.on_a_copy(order.root_id):
            rehearsed = _erase_at_once(order)
        if erased := _erase_as_rehearsed(order, rehearsed):
            catch_up([session.root], math.inf)
            return erased
    return _erase_at_once(order).erased


def rehearse(
    session: AgentSession, by: log_entries.Actor, *, positions: Collection[int] = (), text: str = ""
) -> Erased:
    """Find out what `erase` would do, by doing it and rolling back, or on a copy. Nothing else could say so truly."""
    order = _Order(session.root_id, by, positions, text)
    if _is_worth_a_copy(order):
        with rehearsal.on_a_copy(order.root_id):
            return _erase_at_once(order).erased
    with transaction.atomic():
        erased = _erase_at_once(order).erased
        transaction.set_rollback(True)
    return erased


def erase_session(session: AgentSession, by: log_entries.Actor, reason: str = "") -> None:
    """Erase a session with its subagents. The project's log keeps its id and its head hash."""
    with transaction.atomic():
        if root := AgentSession.objects.top_level().select_for_update().filter(pk=session.root_id).first():
            _delete(root, by, reason)
    deletion.finish()


def expired_sessions(project_id: int, days: int) -> AgentSessionQuerySet:
    """By arrival, and not by the agent's own times, so that old transcripts outlast their import."""
    # From midnight, so that a day's sessions go together and the search index is rewritten once for them all.
    cutoff = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=days)
    return AgentSession.objects.top_level().filter(project=project_id, received_at__lt=cutoff)


def erase_expired_sessions() -> int:
    """Apply each project's retention, in pieces so that writers get their turn. Returns how many went."""
    erased = 0
    for project_id, days in Policy.objects.exclude(retention_days=None).values_list("pk", "retention_days"):
        expired = expired_sessions(project_id, days or 0).filter(project__policy__retention_days=days)
        for pk in list(expired.values_list("pk", flat=True)):
            with piece_of_work():
                # Asked again under the lock: an event may have come since, or an owner may have had second thoughts.
                if root := expired.select_for_update(of=["self"]).filter(pk=pk).first():
                    _delete(root, log_entries.System.RETENTION, "")
                    erased += 1
    deletion.finish()
    return erased


def scrub() -> bool:
    """Finish erasures, and wipe SQLite's files. False if that must wait; a background job then tries again."""
    with _scrubbing:
        due = list(Policy.objects.filter(scrubs_due__gt=0).values_list("pk", "scrubs_due"))
        if not due:
            return True
        try:
            deletion.finish()
            catch_up(AgentSession.objects.rebuilding().filter(pk__in=Erasure.objects.values("session")), math.inf)
            search.purge()
            if can_wipe_files():
                leftovers.wipe()
        except DatabaseError as error:
            # A driver's message could quote a payload.
            cause = type(error.__cause__).__name__ if error.__cause__ else str(error)
            logger.warning("Erased text is still in the database's files (%s). Trying again.", cause)
            return False
        for pk, count in due:
            Policy.objects.filter(pk=pk, scrubs_due=count).update(scrubs_due=0)
        return True


def can_wipe_files() -> bool:
    """PostgreSQL's keep deleted rows until `VACUUM FULL`, which stops all work and so is left to the operator."""
    return connection.vendor == "sqlite"


def _is_worth_a_copy(order: _Order) -> bool:
    """Whether to spare writers the wait for a long session's rebuild."""
    is_wanted = bool(order.positions or order.text) and rehearsal.is_possible()
    return is_wanted and not rebuild.is_short(AgentSession.objects.get(pk=order.root_id))


@transaction.atomic
def _erase_at_once(order: _Order) -> _Result:
    root, text = AgentSession.objects.select_for_update().get(pk=order.root_id), order.text
    cut = {record: payloads.without(record, text) for record in holding(root, text)} if text else {}
    uncut = (record for record, left in cut.items() if left is None)
    whole = with_copies(root, [*erasable(root).filter(seq__in=order.positions), *uncut])
    left = {record: payload for record, payload in cut.items() if payload} | {r: payloads.emptied(r) for r in whole}
    result = _Result(root.log_length, left, whole)
    if not left:
        return result
    if root.projection_version < projections.VERSION:
        rebuild.rebuild(root)
    before = Holdings.of(root.pk)
    _overwrite(left)
    rebuild.rebuild(root)
    result.anchors = Effects(before, Holdings.of(root.pk), text).anchors()
    _log(root, order, result)
    result.losses = list(Effects(before, Holdings.of(root.pk), text).losses())
    return result


@transaction.atomic
def _erase_as_rehearsed(order: _Order, result: _Result) -> Erased | None:
    """Erase from the log, and leave the projections to a rebuild. None if the rehearsal no longer holds."""
    root, text, seen = AgentSession.objects.select_for_update().get(pk=order.root_id), order.text, result.log_length
    cut = {record: payloads.without(record, text) for record in holding(root, text, after=seen)} if text else {}
    has_new_entries = root.log.entries().filter(seq__gt=seen).exists()
    if has_new_entries or not all(cut.values()) or may_have_later_copies(root, result.whole, after=seen):
        return None
    result.left |= {record: payload for record, payload in cut.items() if payload}
    if result.left:
        _overwrite(result.left)
        rebuild.begin(root)
        # What lists go on showing during a rebuild, and what it would come to last.
        AgentSession.objects.filter(Q(pk=root.pk) | Q(parent=root)).update(title="", repository="", branch="")
        rebuild.replay_entries(root.pk)
        _log(root, order, result)
    return result.erased


def _overwrite(left: Mapping[LogEvent, str]) -> None:
    records = [LogEvent(pk=record.pk, payload=payload, salt="") for record, payload in left.items()]
    LogEvent.objects.bulk_update(records, ["payload", "salt"], batch_size=200)


def _log(root: AgentSession, order: _Order, result: _Result) -> None:
    events = [record.as_event(root.name) for record in result.whole if not record.is_entry]
    entry = EventsErased(
        remains=dict(sorted((record.seq, remains_digest(payload)) for record, payload in result.left.items())),
        fingerprints=sorted({mark for event in events for mark in fingerprints_of(root, event)}),
        reason=excised(order.reason, order.text) if order.text else order.reason,
        excised=sorted(record.seq for record in result.left.keys() - result.whole),
        trace=trace_of(root, order.text) if order.text else None,
        anchors=result.anchors,
    )
    log_entries.record(root, entry, order.by)
    prompts.close(root.prompts.all())  # An open prompt holds a copy of its call.
    _order_a_scrub(root)


def _order_a_scrub(root: AgentSession) -> None:
    Policy.objects.filter(pk=root.project_id).update(scrubs_due=F("scrubs_due") + 1)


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
    _order_a_scrub(root)
    announce([root])
    deletion.delete_or_hide(root)
