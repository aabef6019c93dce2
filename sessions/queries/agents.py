"""Looking up subagents."""

from collections.abc import Collection

from django.db.models import QuerySet

from sessions.db.prepared import prepared
from sessions.models import AgentSession


@prepared
def subagents_named(parents: Collection[int], names: Collection[str]) -> QuerySet[AgentSession]:
    return AgentSession.objects.filter(parent__in=parents, agent__in=names)
