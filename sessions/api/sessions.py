"""Read API routes that list sessions and read one."""

from typing import Annotated, Literal

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from ninja import Query, Router, Schema
from pydantic import AfterValidator, Field

from sessions import access
from sessions.actions.rebuilding import rebuilt
from sessions.api.auth import reader_of
from sessions.api.rebuilding import RebuildingSummary, catch_up_for_list
from sessions.hosts import origin_of
from sessions.models import AgentSession
from sessions.problems import Problem
from sessions.queries.documents import document_of, summary_of
from sessions.queries.needs import stuck_findings_of
from sessions.queries.review import Review
from sessions.queries.session_list import sessions_found
from sessions.rendering.report import report_on
from sessions.search.filters import Filters
from todoboard.audit.documents import SessionDocument, SessionState, SessionSummary
from todoboard.audit.outcome.model import OutcomeState
from todoboard.events.cleaning import valid_text

router = Router(tags=["Read"])

Text = Annotated[str, AfterValidator(valid_text)]

_MARKDOWN_REPLY = {"responses": {200: {"content": {"text/markdown": {"schema": {"type": "string"}}}}}}


class SessionQuery(Schema):
    session: Text = Field("", description="The agent's own name for the session.")
    state: Literal[SessionState, ""] = ""
    outcome: Literal[OutcomeState, ""] = Field("", description="The state of its outcome.")
    q: Text = Field("", description="Full-text search: words that stand in one title, step, message or call.")
    repository: Text = ""
    branch: Text = Field("", description="A branch that it worked on, at any time.")
    commit: str = Field("", pattern=r"^([0-9a-fA-F]{4,64})?$", description="A linked commit's id, or the start of it.")
    cursor: str = Field("", description="The previous page's `next`.")
    limit: int = Field(100, ge=1, le=500)


class SessionPage(Schema):
    items: list[SessionSummary | RebuildingSummary]
    next: str | None
    rebuilding: int = Field(0, description="How many of your sessions are being rebuilt. Filters may miss those.")


@router.get("/sessions", response=SessionPage, summary="List sessions")
def list_sessions(request: HttpRequest, query: Query[SessionQuery]) -> SessionPage:
    """Top-level sessions, the most recently started first; with `q`, the one with the latest match first."""
    projects = access.project_ids_of(reader_of(request))
    filters = Filters(
        projects=projects,
        q=query.q.strip(),
        name=query.session,
        state=query.state,
        outcome=query.outcome,
        repository=query.repository,
        branch=query.branch,
        commit=query.commit,
    )
    left = catch_up_for_list(projects, query.session, query.limit)
    if filters.q:
        page = sessions_found(filters.search(), query.cursor, query.limit)
    else:
        page = filters.page("started_at", query.cursor, query.limit)
    origin, stuck = origin_of(request), stuck_findings_of(page.items)
    items = [
        RebuildingSummary.of(each, origin)
        if each.is_rebuilding
        else summary_of(each, origin, is_stuck=bool(stuck[each.pk]))
        for each in page.items
    ]
    return SessionPage(items=items, next=page.next, rebuilding=left)


@router.get("/sessions/{session_id}", response=SessionDocument, summary="Read a session")
def read_session(request: HttpRequest, session_id: str) -> SessionDocument:
    return document_of(find_session(request, session_id), origin_of(request))


@router.get("/sessions/{session_id}/report.md", summary="Read a session as Markdown", openapi_extra=_MARKDOWN_REPLY)
def read_report(request: HttpRequest, session_id: str) -> HttpResponse:
    """The outcome, plan, findings and review, fit to post on a pull request."""
    review = Review(find_session(request, session_id), request.user)
    return HttpResponse(report_on(review, origin_of(request)), content_type="text/markdown; charset=utf-8")


def find_session(request: HttpRequest, session_id: str) -> AgentSession:
    sessions = access.sessions_of(reader_of(request)).select_related("project", "parent__project")
    try:
        return rebuilt(lambda: sessions.get(uid=session_id))
    except (AgentSession.DoesNotExist, ValidationError):
        raise Problem(404, "No such session in your projects. Use an `id` from GET /api/v1/sessions.") from None
