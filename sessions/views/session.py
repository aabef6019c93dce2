from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from sessions import access
from sessions.models import AgentSession
from sessions.queries.calls import whole_call
from sessions.queries.checklist import Checklist
from sessions.queries.paging import newest_first
from todoboard.events.cleaning import valid_text

_CALLS_A_PAGE = 100
_REVISIONS_A_PAGE = 20


def visible_session(request: HttpRequest, uid: UUID) -> AgentSession:
    return get_object_or_404(access.sessions_of(request.user).select_related("project", "parent"), uid=uid)


@require_safe
def session(request: HttpRequest, uid: UUID) -> HttpResponse:
    shown = visible_session(request, uid)
    revisions = Paginator(shown.snapshots.order_by("-revision").select_related("call__session"), _REVISIONS_A_PAGE)
    context = {
        "session": shown,
        "checklist": Checklist.of(shown.plan),
        "revisions": revisions.get_page(request.GET.get("revisions")),
        "calls": newest_first(shown.calls.all(), "started_at", request.GET.get("cursor"), _CALLS_A_PAGE),
        "subagents": shown.subagents.order_by("started_at"),
    }
    return render(request, "session/page.html", context)


@require_safe
def call(request: HttpRequest, uid: UUID) -> HttpResponse:
    """One call's input and result: a page of its own, or with `fragment`, the body of a row that was opened."""
    shown = visible_session(request, uid)
    row = get_object_or_404(shown.calls, call_id=valid_text(request.GET.get("id", "")))
    template = "calls/body.html" if "fragment" in request.GET else "calls/page.html"
    return render(request, template, {"session": shown, "row": row, "call": whole_call(row)})
