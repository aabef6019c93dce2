"""Storing history: sessions that are over, and arrive many at a time. Worker processes do most of the work.

A worker runs `actions.log` and every stage just as the writer would. PostgreSQL takes several writers, so there it
commits by itself. For SQLite it fills a scratch database, whose rows the writer then only checks and inserts.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db import connection, transaction
from django.utils import timezone

from sessions import problems, projections
from sessions.actions import log
from sessions.actions.keys import confirm_keys
from sessions.db import scratch
from sessions.models import AgentSession, ApiKey, LogEvent
from sessions.privacy.admission import Admission
from sessions.projections.notifications import NOTIFY_WITHIN
from sessions.search.backends import sqlite as search_index
from sessions.signals import announce
from todoboard.events.limits import MAX_EVENTS

# Unused ids are lost, and the search index has 31 bits for a passage's. That allows for a terabyte of transcripts.
_IDS_PER_TABLE = 2 * MAX_EVENTS
_TABLES = scratch.tables_of(
    [AgentSession, LogEvent, *(model for stage in projections.STAGES for model in stage.models)]
)


class OvertakenError(Exception):
    """What the worker relied on has changed since, so its rows must not be stored."""


@dataclass(frozen=True, slots=True)
class Rows:
    """New sessions with all their rows, which SQLite has yet to store."""

    image: bytes
    names: set[str]
    terms: object
    """The project's redaction patterns and erasures, as the worker applied them."""


@dataclass(frozen=True, slots=True)
class Folded:
    accepted: int
    duplicates: int
    session_ids: Collection[int]
    rows: Rows | None = None
    """None if the worker has committed them."""


def reserve_ids() -> scratch.Ids:
    """The writer's step before a worker folds for SQLite."""
    with transaction.atomic():
        return scratch.reserve_ids(_TABLES, _IDS_PER_TABLE)


def sessions_to_fold(submission: log.Submission) -> set[str]:
    """The names of the sessions that a worker may take. The others are the writer's."""
    names, lately = {event.session for event in submission.events}, timezone.now() - NOTIFY_WITHIN
    for event, source_id in zip(submission.events, submission.source_ids, strict=True):
        # Without an id, an event would be stored twice if the worker died just after its commit.
        if not source_id or (event.at and event.at > lately):
            names.discard(event.session)
    stored = _stored(submission.key, names)
    if connection.vendor == "sqlite":
        return names - stored.keys()
    return {name for name in names if stored.get(name, submission.key.user_id) == submission.key.user_id}


def fold(submission: log.Submission, ids: scratch.Ids) -> Folded:
    """A worker's step: log and project the events of `sessions_to_fold`."""
    if connection.vendor != "sqlite":
        [receipt] = log.append([submission])
        return _folded(receipt)
    names = {event.session for event in submission.events}
    terms = _terms(submission.key, names)
    with scratch.scratch_database(ids):
        search_index.create_in_scratch()
        [receipt] = log.append_with_keys([submission], {submission.key})
        return _folded(receipt, Rows(scratch.image_of_scratch(ids), names, terms))


def store(key: ApiKey, rows: Rows) -> None:
    """The writer's step after it: check that the live path would give the same rows now, and insert them."""
    with scratch.attached(rows.image), transaction.atomic():
        if not confirm_keys({key}):
            raise problems.unknown_key(ApiKey.Scope.WRITE)
        if _stored(key, rows.names) or _terms(key, rows.names) != rows.terms:
            raise OvertakenError
        scratch.copy_from_scratch(_TABLES)
        search_index.copy_from_scratch()


def announce_sessions(session_ids: Iterable[int]) -> None:
    announce(AgentSession(pk=pk) for pk in session_ids)


def _folded(receipt: log.Receipt, rows: Rows | None = None) -> Folded:
    if receipt.key_revoked or receipt.refused:
        raise OvertakenError
    return Folded(receipt.accepted, receipt.duplicates, receipt.session_ids, rows)


def _stored(key: ApiKey, names: Collection[str]) -> dict[str, int | None]:
    """The owners of those sessions that exist."""
    return dict(
        AgentSession.objects.filter(project=key.project_id, name__in=names, agent="").values_list("name", "owner")
    )


def _terms(key: ApiKey, names: Collection[str]) -> object:
    return Admission([(key.project_id, name) for name in names], ()).terms
