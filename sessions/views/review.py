"""The review queue and review forms. Each form is a page, which `static/js/review.js` shows in a dialog."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST, require_safe

from sessions import access
from sessions.actions import review
from sessions.actions.answers import giving
from sessions.actions.rebuilding import rebuilt
from sessions.forms.review import CommentForm, RulingForm, VerdictForm
from sessions.models import AgentSession, Finding, Ruling, User
from sessions.models.review import Decision
from sessions.queries.checklist import Checklist
from sessions.queries.offers import plan_prompt_for
from sessions.queries.review import Review
from sessions.queries.review_queue import Queue
from sessions.views.dialogs import ask, done, form_view
from todoboard.events.cleaning import valid_text

_PLAN_CHANGED = "The plan changed while you were reading. It now stands as shown here. Check it, and send again."
_FINDING_CHANGED = "The finding changed while you were reading. It now stands as shown here. Check it, and send again."


@require_safe
def queue(request: HttpRequest) -> HttpResponse:
    projects = access.projects_of(request.user)
    chosen = valid_text(request.GET.get("project", ""))
    shown = Queue(projects.filter(name=chosen) if chosen else projects, access.signed_in(request))
    return render(request, "review/queue.html", {"queue": shown, "projects": projects, "chosen": chosen})


@form_view
def comment(request: HttpRequest, uid: UUID) -> HttpResponse:
    user, session = _under_review(request, uid)
    step_id, call_id = (valid_text(request.GET.get(name, "")) for name in ("step", "call"))
    step = get_object_or_404(session.steps, step_id=step_id) if step_id else None
    call = get_object_or_404(session.calls, call_id=call_id) if call_id and not step else None
    form = CommentForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        text, for_agent = form.cleaned_data["text"], form.cleaned_data["for_agent"]
        review.comment(session, user, text, step_id=step_id, call_id=call_id if call else "", for_agent=for_agent)
        return done(request, session)
    return ask(request, "review/comment_form.html", session, form, step=step, call=call)


@require_POST
def resolve(request: HttpRequest, uid: UUID, seq: int) -> HttpResponse:
    user, session = _under_review(request, uid)
    review.resolve(get_object_or_404(session.comments, seq=seq), user, is_resolved="reopen" not in request.POST)
    return done(request, session)


@form_view
def verdict(request: HttpRequest, uid: UUID) -> HttpResponse:
    user, session = _under_review(request, uid)
    sent = request.POST if request.method == "POST" else None
    approves = (sent or request.GET).get("decision") == Decision.APPROVED
    decision = Decision.APPROVED if approves else Decision.CHANGES_REQUESTED
    form = VerdictForm(sent, initial={"decision": decision, "for_agent": not approves})
    if form.is_valid():
        try:
            _give_verdict(session, user, form.cleaned_data)
        except review.PlanChangedError:
            form.add_error(None, _PLAN_CHANGED)
        except giving.NotAnswerableError as error:
            form.add_error(None, f"{error} Nothing was recorded. Check the plan, and send again.")
        else:
            return done(request, session)
        session = get_object_or_404(AgentSession, pk=session.pk)
    prompt = plan_prompt_for(user, session, giving.PLAN_ACTIONS[decision])
    audits = {row.step_id: row for row in session.steps.exclude(badge="")}
    plan = {"steps": Checklist.of(session.plan, audits).rows, "review": Review(session, user)}
    return ask(request, "review/verdict_form.html", session, form, approves=approves, prompt=prompt, **plan)


@transaction.atomic
def _give_verdict(session: AgentSession, user: User, given: dict[str, Any]) -> None:
    """Record the verdict, and answer the agent's prompt if the form said that it would. Both happen, or neither."""
    decision, note, for_agent = given["decision"], given["text"], given["for_agent"]
    if given["request"]:
        sends_back = decision == Decision.CHANGES_REQUESTED
        binding = {"request_id": given["request"], "digest": given["digest"]}
        giving.answer_plan(session, user, decision, note=note if sends_back else "", **binding)
        for_agent &= not sends_back  # The answer has carried the note.
    review.judge_plan(session, user, decision, seen=given["seen"], note=note, for_agent=for_agent)


@require_POST
def request_review(request: HttpRequest, uid: UUID) -> HttpResponse:
    user, session = _under_review(request, uid)
    review.request_review(session, user)
    return done(request, session)


@form_view
def judge_finding(request: HttpRequest, uid: UUID) -> HttpResponse:
    user, session = _under_review(request, uid)
    findings = session.findings.filter(kind__in=Finding.KINDS)
    finding = get_object_or_404(findings, finding_id=valid_text(request.GET.get("id", "")))
    sent = request.POST if request.method == "POST" else None
    confirms = (sent or request.GET).get("outcome") == Ruling.Outcome.CONFIRMED
    form = RulingForm(sent, initial={"outcome": Ruling.Outcome.CONFIRMED if confirms else Ruling.Outcome.DISMISSED})
    if form.is_valid():
        given = form.cleaned_data
        try:
            review.judge_finding(session, user, finding.finding_id, given["outcome"], given["text"], seen=given["seen"])
        except review.FindingChangedError:
            form.add_error(None, _FINDING_CHANGED)
        else:
            return done(request, session)
    return ask(request, "review/ruling_form.html", session, form, finding=finding, confirms=confirms)


def _under_review(request: HttpRequest, uid: UUID) -> tuple[User, AgentSession]:
    user = access.signed_in(request)
    session = rebuilt(lambda: get_object_or_404(access.sessions_of(user), uid=uid))
    review.require_reviewer(user, session)
    return user, session
