from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from sessions import problems
from sessions.models import Project


@login_not_required
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Project.objects.exists()
    except DatabaseError:
        return problems.unavailable("The database is not answering.").response()
    return HttpResponse("ok\n", content_type="text/plain")
