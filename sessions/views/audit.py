from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from sessions import access
from sessions.forms import CallFilterForm
from sessions.queries.paging import newest_first

_CALLS_A_PAGE = 100


@require_safe
def audit(request: HttpRequest) -> HttpResponse:
    form = CallFilterForm(request.GET, access.projects_of(request.user))
    calls = form.calls().prefetch_related("session__parent")
    page = newest_first(calls, "started_at", request.GET.get("cursor"), _CALLS_A_PAGE)
    return render(request, "audit/page.html", {"form": form, "calls": page}, status=400 if form.errors else 200)
