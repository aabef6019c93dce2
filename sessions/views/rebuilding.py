"""The progress of a rebuild, which its banner fetches every few seconds."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from sessions import access
from sessions.queries.rebuilding import progress_of


@require_safe
@never_cache
def progress(request: HttpRequest) -> HttpResponse:
    return render(request, "rebuilding/progress.html", progress_of(access.sessions_of(request.user)))
