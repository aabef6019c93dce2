"""The sessions list, and helpers that the search page shares with it."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from sessions import access
from sessions.forms.filters import SessionFilterForm
from sessions.queries.session_list import label_choices, rows_of, tool_choices

_SESSIONS_A_PAGE = 50


@require_safe
def session_list(request: HttpRequest) -> HttpResponse:
    form = SessionFilterForm(request.GET, list(access.projects_of(request.user)))
    return render_filtered(request, "list/page.html", form, listed(form, request.GET.get("cursor")))


def listed(form: SessionFilterForm, cursor: str | None) -> dict[str, Any]:
    """Template context for one page of the filtered sessions."""
    page = form.filters().page("updated_at", cursor, _SESSIONS_A_PAGE)
    return {"page": page, "rows": rows_of(page.items)}


def render_filtered(
    request: HttpRequest, template: str, form: SessionFilterForm, found: dict[str, Any]
) -> HttpResponse:
    choices = label_choices(form.project_ids) | tool_choices(form.project_ids)
    return render(request, template, {"form": form, "choices": choices, **found}, status=400 if form.errors else 200)
