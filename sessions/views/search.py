"""The search page."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from sessions import access
from sessions.forms.filters import SearchForm
from sessions.models import AgentSession
from sessions.queries.session_list import SessionRow, rows_of, sessions_found
from sessions.search.filters import Filters
from sessions.search.results import Result, results_by_session
from sessions.search.snippets import Piece
from sessions.views.session_list import listed, render_filtered

_SESSIONS_A_PAGE = 15
_HITS_OF_EACH = 3
_HITS_A_PAGE = 50


@dataclass(frozen=True, slots=True)
class Group:
    """One session's search results."""

    row: SessionRow
    title: list[Piece]
    results: list[Result]
    has_more: bool = False


@require_safe
def search(request: HttpRequest) -> HttpResponse:
    form = SearchForm(request.GET, list(access.projects_of(request.user)))
    filters, cursor = form.filters(), request.GET.get("cursor")
    if filters.q or filters.file:
        found = (_within_one if filters.uid else _by_session)(filters, cursor) | {"searched": True}
    else:
        found = listed(form, cursor) if form.is_filtered else {}
    return render_filtered(request, "search/page.html", form, found)


def _by_session(filters: Filters, cursor: str | None) -> dict[str, Any]:
    wanted, highlighter = filters.search(), filters.highlighter()
    page = sessions_found(wanted, cursor, _SESSIONS_A_PAGE)
    hits = wanted.hits_in([session.pk for session in page.items], _HITS_OF_EACH + 1)
    results = results_by_session([hit for each in hits.values() for hit in each[:_HITS_OF_EACH]], highlighter)
    groups = [
        Group(row, highlighter.marked(str(row.session)), results[pk], has_more=len(hits[pk]) > _HITS_OF_EACH)
        for row in rows_of(page.items)
        if (pk := row.session.pk) in results
    ]
    return {"page": page, "groups": groups}


def _within_one(filters: Filters, cursor: str | None) -> dict[str, Any]:
    highlighter = filters.highlighter()
    page = filters.search().hits(cursor, _HITS_A_PAGE)
    results = results_by_session(page.items, highlighter)
    rows = rows_of(list(AgentSession.objects.filter(pk__in=results).select_related("project")))
    groups = [Group(row, highlighter.marked(str(row.session)), results[row.session.pk]) for row in rows]
    return {"page": page, "groups": groups}
