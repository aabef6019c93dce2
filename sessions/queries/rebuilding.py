"""How far the rebuild of a reader's sessions has come."""

from typing import TypedDict

from django.db.models import QuerySet

from sessions.db.prepared import prepared
from sessions.models import AgentSession
from sessions.models.session import AgentSessionQuerySet


class RebuildProgress(TypedDict):
    left: int
    done: int
    total: int


def is_anything_rebuilding() -> bool:
    """One look at an index that is nearly always empty, and so cheap enough for every request."""
    return bool(_one_rebuilding())


@prepared
def _one_rebuilding() -> QuerySet[AgentSession, int]:
    return AgentSession.objects.rebuilding().values_list("project", flat=True)[:1]


def progress_of(sessions: AgentSessionQuerySet) -> RebuildProgress:
    left = sessions.rebuilding().count()
    total = sessions.top_level().count() if left else 0
    return {"left": left, "done": total - left, "total": total}
