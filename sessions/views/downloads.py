"""Downloads of a session as a Markdown report or a JSON document."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from sessions.hosts import origin_of
from sessions.models import AgentSession
from sessions.queries.documents import document_of
from sessions.queries.review import Review
from sessions.rendering.report import report_on
from sessions.views.session import visible_session

_NAME_CHARS = 60


@require_safe
def markdown_report(request: HttpRequest, uid: UUID) -> HttpResponse:
    session = visible_session(request, uid)
    report = report_on(Review(session, request.user), origin_of(request))
    return _download(session, report, "text/markdown; charset=utf-8", "md")


@require_safe
def json_document(request: HttpRequest, uid: UUID) -> HttpResponse:
    session = visible_session(request, uid)
    text = document_of(session, origin_of(request)).model_dump_json(indent=2)
    return _download(session, text + "\n", "application/json", "json")


def _download(session: AgentSession, text: str, content_type: str, extension: str) -> HttpResponse:
    name = slugify(str(session))[:_NAME_CHARS].strip("-") or "session"
    disposition = content_disposition_header(as_attachment=True, filename=f"{name}.{extension}")
    return HttpResponse(text, content_type=content_type, headers={"Content-Disposition": disposition})
