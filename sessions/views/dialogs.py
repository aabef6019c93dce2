"""What the views of a session's forms share. Each form is a page, which `static/js/review.js` shows in a dialog."""

from typing import Any

from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from sessions.models import AgentSession

form_view = require_http_methods(["GET", "HEAD", "POST"])


def ask(request: HttpRequest, template: str, session: AgentSession, form: Form, **context: Any) -> HttpResponse:
    return render(request, template, {"session": session, "form": form, **context}, status=422 if form.errors else 200)


def done(request: HttpRequest, session: AgentSession) -> HttpResponse:
    """The response after saving: 204 for a script, whose page is updated over its socket, or else a redirect."""
    return HttpResponse(status=204) if request.headers.get("X-Requested-With") else redirect(session)
