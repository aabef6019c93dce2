"""Recompute a session's projections from its log."""

import logging
from collections.abc import Iterator

from django.apps import apps
from django.db import transaction

from sessions import projections
from sessions.log_entries.base import SessionEntry, entry_of
from sessions.models import AgentSession
from sessions.models.log import EntryProjection
from sessions.models.session import AgentSessionQuerySet
from sessions.projections.batch import Batch, LoggedEvent
from sessions.signals import announce

logger = logging.getLogger(__name__)

_EVENTS_PER_BATCH = 1000


def outdated_sessions() -> AgentSessionQuerySet:
    """The top-level sessions that an older release projected, or whose projection failed."""
    return AgentSession.objects.top_level().filter(projection_version__lt=projections.VERSION)


def rebuild_each(sessions: AgentSessionQuerySet) -> Iterator[tuple[AgentSession, bool]]:
    """Rebuild sessions one by one, newest first, and yield each with whether it worked. A failure changes nothing."""
    for session in list(sessions.order_by("-received_at").only("uid", "parent")):
        try:
            rebuild(session)
        except AgentSession.DoesNotExist:
            continue  # It has been erased meanwhile.
        except Exception:
            logger.exception("Could not rebuild session %s", session.uid)
            yield session, False
        else:
            yield session, True


@transaction.atomic
def rebuild(session: AgentSession) -> None:
    """Recompute all projections of a top-level session and its subagents."""
    # A pass that meets a feed which replaces another has counted too much. The next knows of it from the start.
    while _replay_events(session.pk):
        pass
    _replay_entries(session.pk)
    announce([session])


def _replay_events(session_id: int) -> bool:
    """Returns whether another pass is needed."""
    root = AgentSession.objects.select_for_update().get(pk=session_id)
    root.projection_version = projections.VERSION
    projections.forget([root, *root.subagents.all()])
    session = AgentSession.objects.get(pk=session_id)
    again = False
    for start in range(0, session.log_length, _EVENTS_PER_BATCH):
        records = session.log.by_agents().filter(seq__gt=start, seq__lte=start + _EVENTS_PER_BATCH)
        batch = Batch([LoggedEvent(record, record.as_event(session.name)) for record in records.order_by("seq")])
        projections.project(batch)
        again |= bool(batch.needs_rebuild)
    return again


def _replay_entries(session_id: int) -> None:
    for model in apps.get_models():
        if issubclass(model, EntryProjection):
            model._default_manager.filter(record__session=session_id).delete()
    for record in AgentSession.objects.get(pk=session_id).log.entries().order_by("seq"):
        if isinstance(entry := entry_of(record), SessionEntry):
            entry.project(record)
