from typing import Annotated, Literal

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import HttpRequest
from ninja import Query, Router, Schema
from pydantic import AfterValidator, Field

from sessions import access
from sessions.api.auth import reader_of
from sessions.hosts import origin_of
from sessions.models import AgentSession
from sessions.problems import Problem
from sessions.queries.documents import document_of, summary_of
from sessions.queries.paging import newest_first
from todoboard.audit.documents import SessionDocument, SessionState, SessionSummary
from todoboard.events.cleaning import valid_text

router = Router(tags=["Read"])

Text = Annotated[str, AfterValidator(valid_text)]


class SessionQuery(Schema):
    session: Text = Field("", description="The agent's own name for the session.")
    state: Literal[SessionState, ""] = ""
    q: Text = Field("", description="Words in the title or the steps.")
    cursor: str = Field("", description="The previous page's `next`.")
    limit: int = Field(100, ge=1, le=500)


class SessionPage(Schema):
    items: list[SessionSummary]
    next: str | None


@router.get("/sessions", response=SessionPage, summary="List sessions")
def list_sessions(request: HttpRequest, query: Query[SessionQuery]) -> SessionPage:
    """Top-level sessions, the most recently started first."""
    sessions = access.sessions_of(reader_of(request)).top_level().select_related("project")
    if query.session:
        sessions = sessions.filter(name=query.session)
    if query.state:
        sessions = sessions.in_state(query.state)
    for word in query.q.split()[:20]:
        sessions = sessions.filter(Q(title__icontains=word) | Q(steps__step_data__content__icontains=word)).distinct()
    page = newest_first(sessions, "started_at", query.cursor, query.limit)
    return SessionPage(items=[summary_of(session, origin_of(request)) for session in page.items], next=page.next)


@router.get("/sessions/{session_id}", response=SessionDocument, summary="Read a session")
def read_session(request: HttpRequest, session_id: str) -> SessionDocument:
    return document_of(find_session(request, session_id), origin_of(request))


def find_session(request: HttpRequest, session_id: str) -> AgentSession:
    try:
        return access.sessions_of(reader_of(request)).select_related("project", "parent__project").get(uid=session_id)
    except (AgentSession.DoesNotExist, ValidationError):
        raise Problem(404, "No such session in your projects. Use an `id` from GET /api/v1/sessions.") from None
