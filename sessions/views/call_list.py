"""The audit page, which lists tool calls across sessions, and its CSV download."""

from collections.abc import Callable, Iterator

from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from sessions import access
from sessions.forms.filters import CallFilterForm
from sessions.hosts import origin_of
from sessions.models import ToolCall
from sessions.queries.call_list import CallFilters
from sessions.queries.session_list import tool_choices
from sessions.rendering.csv import BYTE_ORDER_MARK, csv_lines

_CALLS_A_PAGE = 100
_CALLS_A_CHUNK = 1000

_COLUMNS: dict[str, Callable[[ToolCall], object]] = {
    "started_at": lambda call: call.started_at.isoformat(),
    "project": lambda call: call.session.project.name,
    "repository": lambda call: call.session.root.repository,
    "person": lambda call: call.session.root.person,
    "agent": lambda call: call.session.root.source,
    "session": lambda call: call.session.name,
    "title": lambda call: call.session.root.title,
    "subagent": lambda call: call.session.agent,
    "call_id": lambda call: call.call_id,
    "tool": lambda call: call.tool,
    "summary": lambda call: call.gist,
    "files_changed": lambda call: "\n".join(call.facts.files),
    "outcome": lambda call: call.outcome,
    "exit_code": lambda call: call.exit_code,
    "seconds": lambda call: None if call.duration is None else round(call.duration.total_seconds(), 3),
}


@require_safe
def audit(request: HttpRequest) -> HttpResponse:
    form = _form(request)
    filters = form.filters()
    page = filters.page(request.GET.get("cursor"), _CALLS_A_PAGE)
    rows = list(zip(page.items, filters.finding_titles(page.items), strict=True))
    context = {"form": form, "page": page, "rows": rows, "choices": tool_choices(filters.projects)}
    return render(request, "audit/page.html", context, status=400 if form.errors else 200)


@require_safe
def audit_csv(request: HttpRequest) -> HttpResponseBase:
    """Stream every call that passes the filters as CSV."""
    form = _form(request)
    if form.errors:
        return audit(request)
    name = f"todoboard-audit-{timezone.localdate()}.csv"
    return StreamingHttpResponse(
        _chunks(form.filters(), origin_of(request)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)},
    )


def _form(request: HttpRequest) -> CallFilterForm:
    return CallFilterForm(request.GET, list(access.projects_of(request.user)))


def _chunks(filters: CallFilters, origin: str) -> Iterator[str]:
    yield BYTE_ORDER_MARK + csv_lines([[*_COLUMNS, "url"]])
    cursor: str | None = ""
    while cursor is not None:
        page = filters.page(cursor, _CALLS_A_CHUNK)
        prefetch_related_objects([call.session for call in page.items], "project")
        yield csv_lines(
            [*(cell(call) for cell in _COLUMNS.values()), origin + call.get_absolute_url()] for call in page.items
        )
        cursor = page.next
