"""Answering an agent: a row's buttons, and the forms for an answer in words."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from sessions import access
from sessions.actions.answers import giving
from sessions.actions.rebuilding import rebuilt
from sessions.forms.answers import MessageForm, PromptForm
from sessions.models import AgentSession, User
from sessions.models.answers import Action
from sessions.views.dialogs import ask, done, form_view
from todoboard.events.cleaning import valid_text


@form_view
def answer(request: HttpRequest, uid: UUID) -> HttpResponse:
    user, session = _to_answer(request, uid)
    request_id, digest = (valid_text(request.GET.get(name, "")) for name in ("request", "digest"))
    sent = request.POST if request.method == "POST" else None
    decision = (sent or request.GET).get("decision")
    try:
        prompt = giving.answerable_prompt(session.root, user, request_id, digest)
        # The form for a refusal needs no questions, and Allow has no form.
        asks = decision == Action.ANSWER
        form = PromptForm(sent, prompt.questions if asks else [], initial={"decision": decision if asks else "deny"})
        if form.is_valid():
            given = {name: form.cleaned_data[name] for name in ("text", "choices")}
            action = form.cleaned_data["decision"]
            giving.answer_prompt(session, user, action, request_id=request_id, digest=digest, **given)
            return done(request, session)
    except giving.NotAnswerableError as error:
        return _refused(request, session, error)
    return ask(request, "answers/prompt_form.html", session, form, prompt=prompt, asks=asks)


@form_view
def send_message(request: HttpRequest, uid: UUID) -> HttpResponse:
    user, session = _to_answer(request, uid)
    form = MessageForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            giving.instruct(session, user, Action.MESSAGE, form.cleaned_data["text"])
        except giving.NotAnswerableError as error:
            form.add_error(None, str(error))
        else:
            return done(request, session)
    return ask(request, "answers/message_form.html", session, form)


@require_POST
def stop(request: HttpRequest, uid: UUID) -> HttpResponse:
    user, session = _to_answer(request, uid)
    try:
        giving.instruct(session, user, Action.STOP, turn=request.POST.get("turn", ""))
    except giving.NotAnswerableError as error:
        return _refused(request, session, error)
    return done(request, session)


@require_POST
def set_away(request: HttpRequest) -> HttpResponse:
    giving.set_away(access.signed_in(request), is_away=request.POST.get("away") == "yes")
    return HttpResponse(status=204) if request.headers.get("X-Requested-With") else redirect("board")


def _to_answer(request: HttpRequest, uid: UUID) -> tuple[User, AgentSession]:
    user = access.signed_in(request)
    session = rebuilt(lambda: get_object_or_404(access.sessions_of(user), uid=uid))
    giving.require_authority(user, session)
    return user, session


def _refused(request: HttpRequest, session: AgentSession, error: giving.NotAnswerableError) -> HttpResponse:
    """Says why, and gives back what the person had typed."""
    form = PromptForm({"decision": Action.DENY, "text": request.POST.get("text", "")}, [])
    form.add_error(None, str(error))
    return ask(request, "answers/refused.html", session, form)
