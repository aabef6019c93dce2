"""What a list says of a session that is being rebuilt."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel

from sessions.actions.rebuilding import PAGE_PATIENCE, PATIENCE, catch_up
from sessions.models import AgentSession
from sessions.queries.rebuilding import is_anything_rebuilding
from todoboard.audit.outcome.documents import OutcomeSummary
from todoboard.events.types import SessionState


class RebuildingSummary(BaseModel):
    """A summary's fields. Labels, times and state are from before the rebuild began, and the rest is unknown."""

    rebuilding: Literal[True]
    id: str
    session: str
    agent: None = None
    url: str
    source: str | None
    title: str | None
    project: str
    repository: str | None
    branch: str | None
    model: None = None
    person: str | None
    started_at: datetime
    updated_at: datetime
    state: SessionState
    waiting: None = None
    waits: None = None
    stuck: None = None
    error: None = None
    revision: None = None
    tool_calls: None = None
    outcome: OutcomeSummary = OutcomeSummary(state="cannot_tell")
    usage: None = None
    share: None = None

    @classmethod
    def of(cls, session: AgentSession, origin: str) -> Self:
        labels = {
            name: getattr(session, name) or None for name in ("source", "title", "repository", "branch", "person")
        }
        return cls(
            rebuilding=True,
            id=str(session.uid),
            session=session.name,
            url=origin + session.get_absolute_url(),
            project=session.project.name,
            started_at=session.started_at,
            updated_at=session.updated_at,
            state=session.current_state(),
            **labels,
        )


def catch_up_for_list(projects: Collection[int], name: str, limit: int) -> int:
    """Rebuild the session that is asked for by name, or else briefly the newest. Returns how many are left."""
    if not is_anything_rebuilding():
        return 0
    rebuilding = AgentSession.objects.rebuilding().filter(project__in=projects)
    wanted = rebuilding.filter(name=name) if name else rebuilding
    catch_up(wanted.order_by("-updated_at").only("uid", "parent")[:limit], PATIENCE if name else PAGE_PATIENCE)
    return rebuilding.count()
