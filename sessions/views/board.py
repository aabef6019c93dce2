"""The board page, and hiding a card."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from sessions import access
from sessions.actions import dismissals
from sessions.answering.authority import Answerer
from sessions.hosts import origin_of
from sessions.onboarding.first_steps import first_steps
from sessions.queries.board import ANY_FINDING, EARLIER_CARDS, Board
from sessions.queries.cards import Section
from sessions.queries.presence import absences_of
from todoboard.audit.rules import RULES

_STATES = frozenset(Section) - {Section.EARLIER}


@require_safe
def board(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request)
    projects = list(access.projects_of(user))
    shown = Board.of(user.pk, [project.pk for project in projects], request.GET, Answerer.of(user))
    choices = shown.choices() | {"project": {project.name for project in projects}}
    filters = [
        # A value from the URL stays on offer, so that the form shows what is being applied.
        {"name": name, "chosen": (chosen := request.GET.get(name, "")), "choices": sorted({*values, chosen} - {""})}
        for name, values in choices.items()
    ]
    context = {
        "sections": shown.sections(),
        "earlier_limit": EARLIER_CARDS,
        "filters": filters,
        "only": only if (only := request.GET.get("state")) in _STATES else "",
        "view": "compact" if request.GET.get("view") == "compact" else "cards",
        "is_filtered": bool(shown.wanted or shown.finding_kinds),
        "finding": request.GET["finding"] if shown.finding_kinds else "",
        "finding_choices": [
            (ANY_FINDING, "Any finding"),
            *((rule.kind, rule.label) for rule in RULES if not rule.is_quiet),
        ],
        "may_answer": bool(shown.answerer.reviews),
        "is_away": bool(absences_of(user.pk, timezone.now())),
        "first_steps": first_steps(user, projects, origin_of(request)),
    }
    return render(request, "board/page.html", context)


@require_POST
def dismiss(request: HttpRequest, uid: UUID) -> HttpResponse:
    """Hide a card from this person's board."""
    user = access.signed_in(request)
    dismissals.dismiss(get_object_or_404(access.sessions_of(user).top_level(), uid=uid), user)
    return HttpResponse(status=204)


@require_POST
def undo_dismissal(request: HttpRequest, uid: UUID) -> HttpResponse:
    user = access.signed_in(request)
    dismissals.restore(get_object_or_404(access.sessions_of(user).top_level(), uid=uid), user)
    return HttpResponse(status=204)
