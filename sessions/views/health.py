"""The health check and the metrics endpoint."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from sessions import access, metrics, problems
from sessions.models import ApiKey, Project
from sessions.problems import Problem


@login_not_required
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Project.objects.exists()
    except DatabaseError:
        return problems.unavailable("The database is not answering.").response()
    return HttpResponse("ok\n", content_type="text/plain")


@login_not_required
@never_cache
def prometheus(request: HttpRequest) -> HttpResponse:
    """Serve the metrics. Any project's read key is accepted, since they hold no project data."""
    try:
        access.require_key(access.bearer_digest(request.headers.get("Authorization", "")), ApiKey.Scope.READ)
    except Problem as problem:
        return problem.response()
    return HttpResponse(metrics.exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)
