"""Error pages for people, and problem documents for programs."""

from django.core.exceptions import BadRequest, DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from sessions import access, problems
from sessions.models import ErasedSession
from sessions.problems import Problem


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return problems.unknown_host().response()
    detail = str(exception) if isinstance(exception, BadRequest) else "The request is malformed or too large."
    return _answer(request, "That did not work", Problem(400, detail))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_api(request):
        return Problem(404, "No such route. /api/v1/docs lists them.").response()
    if _was_erased(request):
        return _answer(
            request,
            "This session was erased",
            Problem(404, "An owner erased it, or it passed the project's retention period."),
        )
    return _answer(request, "Not found", Problem(404, "There is no such page, or it is not in one of your projects."))


def _was_erased(request: HttpRequest) -> bool:
    """Whether the address is that of an erased session. Only its project's members are told."""
    if not (request.resolver_match and (uid := request.resolver_match.kwargs.get("uid"))):
        return False
    return ErasedSession.objects.filter(uid=uid, project__in=access.projects_of(request.user)).exists()


def _answer(request: HttpRequest, title: str, problem: Problem) -> HttpResponse:
    if _is_api(request):
        return problem.response()
    page = render_to_string("error.html", {"title": title, "detail": problem.detail}, request)
    return HttpResponse(page, status=problem.status)


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")
