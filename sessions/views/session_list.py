"""The sessions list, and helpers that the search page shares with it."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from sessions import access
from sessions.forms.filters import SessionFilterForm, SessionListForm
from sessions.queries.session_list import label_choices, rows_of, tool_choices
from sessions.search.listing import Listing, Order

_SESSIONS_A_PAGE = 50


@require_safe
def session_list(request: HttpRequest) -> HttpResponse:
    form = SessionListForm(request.GET, list(access.projects_of(request.user)))
    return render_filtered(request, "list/page.html", form, listed(form, request.GET.get("cursor")))


def listed(form: SessionFilterForm, cursor: str | None) -> dict[str, Any]:
    """Template context for one page of the filtered sessions."""
    listing = Listing(form.filters(), timezone.get_current_timezone())
    order: Order = form.cleaned_data.get("sort") or "active"
    # Without dates, a total would read the whole history for one page of it.
    totals = listing.totals if listing.filters.period else None
    page = listing.page(order, cursor, _SESSIONS_A_PAGE)
    rows = rows_of(page.items, listing.shares_of(page.items))
    return {"listing": listing, "totals": totals, "order": order, "page": page, "rows": rows}


def render_filtered(
    request: HttpRequest, template: str, form: SessionFilterForm, found: dict[str, Any]
) -> HttpResponse:
    choices = label_choices(form.project_ids) | tool_choices(form.project_ids)
    return render(request, template, {"form": form, "choices": choices, **found}, status=400 if form.errors else 200)
