"""Read API routes that list sessions and read one."""

from typing import Literal
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import BaseModel, Field

from sessions import access
from sessions.actions.rebuilding import rebuilt
from sessions.api.auth import reader_of
from sessions.api.filters import FilterQuery, Text
from sessions.api.parameters import unknown_parameters
from sessions.api.rebuilding import RebuildingSummary, catch_up_for_list
from sessions.hosts import origin_of
from sessions.models import AgentSession
from sessions.problems import Problem
from sessions.queries.documents import document_of, summary_of
from sessions.queries.needs import stuck_findings_of
from sessions.queries.overview.documents import total_of
from sessions.queries.review import Review
from sessions.queries.session_list import sessions_found
from sessions.rendering.report import report_on
from sessions.search.listing import Listing, Order
from todoboard.audit.documents import SessionDocument, SessionSummary
from todoboard.audit.usage import UsageTotal

router = Router(tags=["Read"])

_MARKDOWN_REPLY = {"responses": {200: {"content": {"text/markdown": {"schema": {"type": "string"}}}}}}


class SessionQuery(FilterQuery):
    session: Text = Field("", description="The agent's own name for the session.")
    q: Text = Field("", description="Full-text search: words that stand in one title, step, message or call.")
    sort: Literal[Order, ""] = Field("", description="The latest or highest first. By default, `started`.")
    cursor: str = Field("", description="The previous page's `next`.")
    limit: int = Field(100, ge=1, le=500)


class ListedSession(SessionSummary):
    share: UsageTotal | None = Field(
        description="What it adds to `/usage` with the same filters. Null without `since`, `until` or `model`."
    )


class SessionPage(BaseModel):
    items: list[ListedSession | RebuildingSummary]
    next: str | None
    rebuilding: int = Field(0, description="How many of your sessions are being rebuilt. Filters may miss those.")
    ignored: list[str] = Field([], description="The parameters that this route does not know, such as a misspelt one.")


@router.get("/sessions", response=SessionPage, summary="List sessions")
def list_sessions(request: HttpRequest, query: Query[SessionQuery]) -> SessionPage:
    """Top-level sessions, the most recently started first; with `q`, the one with the latest match first."""
    if query.q.strip() and query.sort:
        raise Problem(422, "sort: a search is always in the order of its latest matches. Leave out `sort` or `q`.")
    filters = query.filters_for(reader_of(request), q=query.q.strip(), name=query.session)
    left = catch_up_for_list(filters.projects, query.session, query.limit)
    listing = Listing(filters, ZoneInfo(query.zone))
    if filters.q:
        page = sessions_found(filters.search(), query.cursor, query.limit)
    else:
        page = listing.page(query.sort or "started", query.cursor, query.limit)
    origin, stuck = origin_of(request), stuck_findings_of(page.items)
    shares = listing.shares_of(page.items) if filters.period or filters.model else {}

    def listed(session: AgentSession) -> ListedSession | RebuildingSummary:
        if session.is_rebuilding:
            return RebuildingSummary.of(session, origin)
        summary = summary_of(session, origin, is_stuck=bool(stuck[session.pk]))
        return ListedSession(**dict(summary), share=total_of(shares[session.pk]) if shares else None)

    ignored = unknown_parameters(request, query)
    return SessionPage(items=list(map(listed, page.items)), next=page.next, rebuilding=left, ignored=ignored)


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
