"""The session page, and the pieces of it that load on demand."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from sessions import access
from sessions.actions.rebuilding import PAGE_PATIENCE, rebuilt
from sessions.models import AgentSession
from sessions.queries.calls import call_detail
from sessions.queries.offers import controls_for
from sessions.queries.review import Review
from sessions.queries.session_page import places
from sessions.queries.session_page.family import Family
from sessions.queries.session_page.page import SessionPage
from sessions.queries.session_page.positions import END, START, Position, Span
from sessions.queries.session_page.stream import MessageItem, Stream, add_texts, read
from todoboard.events.cleaning import valid_text

_TABS = ("conversation", "calls", "files", "history", "subagents")
_PLACES = ("call", "event", "step", "revision")
_MAX_DIGITS = 9


def visible_session(request: HttpRequest, uid: UUID) -> AgentSession:
    sessions = access.sessions_of(request.user).select_related("project", "parent")
    return rebuilt(lambda: get_object_or_404(sessions, uid=uid), PAGE_PATIENCE)


@require_safe
@never_cache
def session(request: HttpRequest, uid: UUID) -> HttpResponse:
    family, query = Family(visible_session(request, uid)), request.GET
    place = _place(family, query)
    if place and place.agent != family.session:
        return redirect(f"{place.agent.get_absolute_url()}?{query.urlencode()}")
    page = SessionPage(
        family,
        tab=query["tab"] if query.get("tab") in _TABS else "history" if place and place.snapshot else "conversation",
        place=place,
        start=_position(query, "from"),
        number=_number(query, "page"),
        only_failed="failed" in query,
        with_bodies="refresh" not in query,
    )
    is_lost = place is None and any(name in query for name in _PLACES)
    review = Review(family.session, request.user)
    context = {"session": family.session, "page": page, "review": review, "is_lost": is_lost}
    context["controls"] = controls_for(access.signed_in(request), family.root)
    return render(request, "session/page.html", context)


@require_safe
@never_cache
def stream(request: HttpRequest, uid: UUID) -> HttpResponse:
    """A run of messages and calls, for a part of the page that was opened."""
    shown, query = visible_session(request, uid), request.GET
    wanted = Stream(
        shown,
        Span(_position(query, "after") or START, _position(query, "until") or END),
        only=query.get("only", ""),
        backwards="backwards" in query,
    )
    chunk = read(wanted, Family(shown), _position(query, "from"))
    return render(request, "session/chunk.html", {"session": shown, "chunk": chunk})


@require_safe
@never_cache
def message(request: HttpRequest, uid: UUID) -> HttpResponse:
    """The whole of a long message."""
    shown = visible_session(request, uid)
    record = get_object_or_404(shown.root.log, seq=_number(request.GET, "seq"))
    item = MessageItem(get_object_or_404(shown.messages, at=record.at, seq=record.seq))
    add_texts(shown, [item])
    return render(request, "session/words.html", {"item": item, "text": item.text})


@require_safe
@never_cache
def call(request: HttpRequest, uid: UUID) -> HttpResponse:
    """One call's input and result, for a row that was opened."""
    shown = visible_session(request, uid)
    if (row := shown.calls.filter(call_id=valid_text(request.GET.get("id", ""))).first()) is None:
        raise Http404
    if "fragment" not in request.GET:
        return redirect(shown.url_at(call=row.call_id))
    context = {"session": shown, "row": row, "detail": call_detail(row), "form": request.GET["fragment"]}
    return render(request, "calls/body.html", context)


def _place(family: Family, query: QueryDict) -> places.Place | None:
    if "call" in query:
        return places.at_call(family, valid_text(query.get("call", "")))
    if "event" in query:
        return places.at_event(family, _number(query, "event"))
    if "step" in query:
        return places.at_step(family, valid_text(query.get("step", "")))
    return places.at_revision(family, _number(query, "revision")) if "revision" in query else None


def _position(query: QueryDict, name: str) -> Position | None:
    return Position.parse(text) if (text := query.get(name)) else None


def _number(query: QueryDict, name: str) -> int:
    """0 for anything but a number."""
    text = query.get(name, "")
    return int(text) if text.isdecimal() and len(text) <= _MAX_DIGITS else 0
