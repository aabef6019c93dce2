"""Owners' pages for erasure, retention and redaction patterns."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from sessions import access
from sessions.actions import erasure
from sessions.actions.policy import set_patterns, set_retention
from sessions.forms.erasure import ChoiceForm, ErasureForm, EventsErasureForm, PatternsForm, RetentionForm
from sessions.models import AgentSession, Membership, Policy
from sessions.privacy import copies
from sessions.queries.log import Line
from sessions.resubmission import Confirmation
from sessions.views.log import session_for_its_log

_LINES_SHOWN = 100


@never_cache
@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
def erase_events(request: HttpRequest, uid: UUID) -> HttpResponse:
    """Find events, confirm, and erase them. Search text is posted, to keep secrets out of URLs and access logs."""
    session = _owned_session(request, uid)
    form = EventsErasureForm(request.POST if "positions" in request.POST else None)
    choice = ChoiceForm(request.POST or {name: request.GET.get(name) for name in ("seq", "call")})
    user = access.signed_in(request)
    if form.is_bound:
        form.full_clean()
        text = form.cleaned_data.get("secret", "")
        positions = [] if text or "secret" in form.errors else form.cleaned_data.get("positions", [])
    else:
        text, positions = _chosen(session, choice)
    if form.is_valid():
        erased = erasure.erase(session, user, positions=positions, text=text, reason=form.cleaned_data["reason"])
        return _erased(request, session.project_id, session=session.root, count=len(erased.records), is_text=bool(text))
    foreseen = erasure.rehearse(session, user, positions=positions, text=text)
    form.initial = {"positions": ",".join(str(record.seq) for record in foreseen.records), "secret": text}
    context = {
        "session": session.root,
        "choice": choice,
        "asked": choice.is_valid() and any(choice.cleaned_data.values()),
        "form": form,
        "is_text": bool(text),
        "is_in_names": bool(text) and copies.names_hold(session, text),
        "count": len(foreseen.records),
        "lines": [Line(record) for record in foreseen.records[:_LINES_SHOWN]],
        "whole": sorted(foreseen.whole),
        "losses": foreseen.losses,
    }
    return render(request, "log/erase_events.html", context)


@require_http_methods(["GET", "POST"])
def erase_session(request: HttpRequest, uid: UUID) -> HttpResponse:
    root = _owned_session(request, uid).root
    form = ErasureForm(request.POST or None)
    if form.is_valid():
        erasure.erase_session(root, access.signed_in(request), form.cleaned_data["reason"])
        return _erased(request, root.project_id)
    return render(request, "log/erase_session.html", {"session": root, "form": form})


@never_cache
@require_http_methods(["GET", "POST"])
def policy(request: HttpRequest, pk: int) -> HttpResponse:
    """The page for a project's retention period and redaction patterns."""
    user = access.signed_in(request)
    project = access.project_or_404(user, pk, Membership.Role.OWNER)
    current = Policy.objects.filter(project=project).first() or Policy()
    retention = RetentionForm(
        request.POST if "days" in request.POST else None, initial={"days": current.retention_days}
    )
    patterns = PatternsForm(
        request.POST if "patterns" in request.POST else None, initial={"patterns": current.patterns}
    )
    context = {"project": project, "retention": retention, "patterns": patterns}
    if patterns.is_valid():
        set_patterns(project, patterns.cleaned_data["patterns"], user)
        messages.success(request, "Saved. The patterns apply to every event from now on.")
        return redirect(request.path)
    if retention.is_valid():
        days = retention.cleaned_data["days"]
        if days and "confirmed" not in request.POST:
            expiring = erasure.expired_sessions(project.pk, days).count()
            return render(request, "log/confirm_retention.html", context | {"days": days, "expiring": expiring})
        set_retention(project, days, user)
        messages.success(request, "Retention is on." if days else "Retention is off.")
        return redirect(request.path)
    return render(request, "log/policy.html", context)


def _owned_session(request: HttpRequest, uid: UUID) -> AgentSession:
    session = session_for_its_log(request, uid)
    if not access.has_role(access.signed_in(request), session.project, Membership.Role.OWNER):
        raise PermissionDenied
    return session


def _erased(request: HttpRequest, project_id: int, **context: object) -> HttpResponse:
    context |= {"project_id": project_id, "scrubbed": erasure.scrub(), "can_wipe_files": erasure.can_wipe_files()}
    return Confirmation(render_to_string("log/erased.html", context, request))


def _chosen(session: AgentSession, choice: ChoiceForm) -> tuple[str, list[int]]:
    """The text to erase, or else the positions."""
    asked = choice.cleaned_data if choice.is_valid() else {}
    if asked.get("text"):
        return asked["text"], []
    if asked.get("call"):
        records = copies.erasable(session).filter(agent=session.agent, call_id=asked["call"])
        return "", list(records.values_list("seq", flat=True))
    return "", [asked["seq"]] if asked.get("seq") else []
