"""Recompute a session's projections from its log."""

import logging

from django.apps import apps
from django.db import transaction

from sessions import projections
from sessions.log_entries.base import SessionEntry, entry_of
from sessions.models import AgentSession, PlanStep, ToolCall
from sessions.models.log import EntryProjection
from sessions.projections.batch import Batch, LoggedEvent
from sessions.signals import announce
from todoboard.events.summary import Summary

logger = logging.getLogger(__name__)

_EVENTS_PER_BATCH = 1000


def rebuild_all(*, outdated_only: bool = False) -> int:
    """Returns how many sessions were rebuilt. One that fails stays as it was, and does not stop the rest."""
    sessions = AgentSession.objects.top_level()
    if outdated_only:
        sessions = sessions.filter(projection_version__lt=projections.VERSION)
    rebuilt = 0
    for session in list(sessions.only("uid")):
        try:
            rebuild(session)
            rebuilt += 1
        except Exception:
            logger.exception("Could not rebuild session %s", session.uid)
    return rebuilt


@transaction.atomic
def rebuild(session: AgentSession) -> None:
    # A pass that learns of an overruling feed has counted too much. The next knows it from the start.
    while _replay(session.pk):
        pass
    _replay_entries(session.pk)
    announce([session])


def _replay(session_id: int) -> bool:
    _forget_projections(AgentSession.objects.select_for_update().get(pk=session_id))
    session = AgentSession.objects.get(pk=session_id)
    overruled = False
    for start in range(0, session.log_length, _EVENTS_PER_BATCH):
        records = session.log.by_agents().filter(seq__gt=start, seq__lte=start + _EVENTS_PER_BATCH)
        events = [LoggedEvent(record, record.as_event(session.name)) for record in records.order_by("seq")]
        overruled |= bool(projections.project(Batch(events)))
    return overruled


def _replay_entries(session_id: int) -> None:
    for model in apps.get_models():
        if issubclass(model, EntryProjection):
            model._default_manager.filter(record__session=session_id).delete()
    for record in AgentSession.objects.get(pk=session_id).log.entries().order_by("seq"):
        if isinstance(entry := entry_of(record), SessionEntry):
            entry.project(record)


def _forget_projections(session: AgentSession) -> None:
    agents = [session, *session.subagents.all()]
    projections.findings.forget(agents)
    projections.search.forget(agents)
    projections.conversation.forget(agents)
    ToolCall.objects.filter(session__in=agents).delete()
    PlanStep.objects.filter(session__in=agents).delete()
    for agent in agents:
        agent.summary_data = Summary(channels=agent.summary.channels).model_dump(mode="json", exclude_defaults=True)
        agent.call_count, agent.plan_data, agent.plan_folded_until = 0, {}, None
        agent.projection_version = projections.VERSION
        agent.save()
