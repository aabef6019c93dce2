"""What a list says of a session that is being rebuilt."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel

from sessions.models import AgentSession
from todoboard.audit.documents import SessionState
from todoboard.audit.outcome.documents import OutcomeSummary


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
