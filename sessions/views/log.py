"""The session and project log pages, and a session's export."""

from collections.abc import Iterator
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from sessions import access
from sessions.archive.exporting import session_lines
from sessions.models import AgentSession, Membership
from sessions.queries.log import Line
from todoboard.events.export import encode
from todoboard.events.limits import MIB

_LINES_A_PAGE = 100


def session_for_its_log(request: HttpRequest, uid: UUID) -> AgentSession:
    """Unlike a page of projections, the log need not wait for the session to be rebuilt."""
    return get_object_or_404(access.sessions_of(request.user).select_related("project", "parent"), uid=uid)


@require_safe
def session_log(request: HttpRequest, uid: UUID) -> HttpResponse:
    root = session_for_its_log(request, uid).root
    page = Paginator(root.log.order_by("-seq"), _LINES_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "log/session_log.html", {"session": root, "page": page, "lines": map(Line, page)})


@require_safe
def project_log(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.project_or_404(access.signed_in(request), pk, Membership.Role.OWNER)
    records = project.log.order_by("-seq")
    page = Paginator(records, _LINES_A_PAGE).get_page(request.GET.get("page"))
    context = {"project": project, "last": records.first(), "page": page, "lines": map(Line, page)}
    return render(request, "log/project_log.html", context)


@require_safe
def session_export(request: HttpRequest, uid: UUID) -> StreamingHttpResponse:
    root = session_for_its_log(request, uid).root
    headers = {"Content-Disposition": f'attachment; filename="session-{root.uid}.jsonl"', "Cache-Control": "no-store"}
    body = _in_pieces(encode(session_lines(root)))
    return StreamingHttpResponse(body, content_type="application/jsonl; charset=utf-8", headers=headers)


def _in_pieces(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Join lines into pieces of about 1 MiB, since each piece costs a switch between threads."""
    piece = bytearray()
    for line in lines:
        piece += line
        if len(piece) >= MIB:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)
