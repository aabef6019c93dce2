"""The audit page, which lists tool calls across sessions, and its CSV download."""

from collections.abc import Iterator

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
from sessions.queries.answers import add_answers, answers_in
from sessions.queries.call_list import CallFilters, whole_summaries
from sessions.queries.session_list import label_choices, tool_choices
from sessions.rendering.csv import BYTE_ORDER_MARK, csv_lines

_CALLS_A_PAGE = 100
_CALLS_A_CHUNK = 1000

# A program may read these by position, so new ones go at the end.
_COLUMNS = (
    *("started_at", "project", "repository", "person", "agent", "session", "title", "subagent", "call_id", "tool"),
    *("summary", "files_changed", "outcome", "exit_code", "seconds", "url", "family", "check"),
    *("answer", "answered_by", "answer_status"),
)


@require_safe
def audit(request: HttpRequest) -> HttpResponse:
    form = _form(request)
    filters = form.filters()
    page = filters.page(request.GET.get("cursor"), _CALLS_A_PAGE)
    add_answers(page.items)
    rows = list(zip(page.items, filters.finding_titles(page.items), strict=True))
    choices = tool_choices(filters.projects) | {"repository": label_choices(filters.projects)["repository"]}
    context = {"form": form, "page": page, "rows": rows, "choices": choices}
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


@require_safe
def audit_answers(request: HttpRequest) -> HttpResponse:
    """Messages and stops belong to no call, so answers have a list of their own too."""
    page = answers_in(access.project_ids_of(request.user), request.GET.get("cursor"), _CALLS_A_PAGE)
    return render(request, "answers/audit.html", {"page": page})


def _form(request: HttpRequest) -> CallFilterForm:
    return CallFilterForm(request.GET, list(access.projects_of(request.user)))


def _chunks(filters: CallFilters, origin: str) -> Iterator[str]:
    yield BYTE_ORDER_MARK + csv_lines([_COLUMNS])
    cursor: str | None = ""
    while cursor is not None:
        page = filters.page(cursor, _CALLS_A_CHUNK)
        prefetch_related_objects([call.session for call in page.items], "project")
        add_answers(page.items)
        summaries = whole_summaries(page.items)
        rows = (_cells(call, summary, origin) for call, summary in zip(page.items, summaries, strict=True))
        yield csv_lines([cells[name] for name in _COLUMNS] for cells in rows)
        cursor = page.next


def _cells(call: ToolCall, summary: str, origin: str) -> dict[str, object]:
    agent, root, run = call.session, call.session.root, call.run
    return {
        "started_at": call.started_at.isoformat(),
        "project": agent.project.name,
        "repository": root.repository,
        "person": root.person,
        "agent": root.source,
        "session": agent.name,
        "title": root.title,
        "subagent": agent.agent,
        "call_id": call.call_id,
        "tool": call.tool,
        "summary": summary,
        "files_changed": "\n".join(call.facts.files),
        "outcome": call.shown_outcome,
        "exit_code": call.exit_code,
        "seconds": None if call.duration is None else round(call.duration.total_seconds(), 3),
        "url": origin + call.get_absolute_url(),
        "family": call.family,
        "check": run.tally if run else "",
        "answer": call.answer.action if call.answer else "",
        "answered_by": call.answer.author if call.answer else "",
        "answer_status": call.answer.status if call.answer else "",
    }
