"""Find the session and agent of OpenTelemetry spans, and hold those whose place is not known yet.

The state is in the database, since the spans of one trace may reach different processes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import TypeAdapter

from sessions.db.bulk import insert_rows, save_rows
from sessions.db.sizes import in_batches
from sessions.models import AgentSession, ApiKey, HeldSpan, LogEvent, Policy, TraceOutline
from sessions.privacy.patterns import Redactor
from todoboard.events import feeds
from todoboard.events.types import Event, TaggedEvent
from todoboard.sources.otlp.drafts import Draft, addressed, event_of
from todoboard.sources.otlp.outline import OUTLINE, Place, trimmed
from todoboard.sources.otlp.placing import Link, Placer

SpanName = tuple[str, str]
"""A trace id and a span id."""

_KEPT_FOR = timedelta(hours=1)
_PER_QUERY = 500
_EVENTS: TypeAdapter[list[Event]] = TypeAdapter(list[TaggedEvent])


@dataclass
class Placed:
    """The spans that are ready to be logged."""

    spans: list[tuple[SpanName, Place, list[Event]]] = field(default_factory=list)
    links: list[tuple[SpanName, Link]] = field(default_factory=list)
    held: list[int] = field(default_factory=list)
    """The rows of those that were held, to pass to `forget_held` once they are logged."""

    def events(self) -> list[tuple[SpanName, Event]]:
        """Each event with its span. Every span repeats its session's labels, which are given once."""
        events = [(name, event) for name, place, drafted in self.spans for event in addressed(drafted, place)]
        events += [(name, event_of(link)) for name, link in self.links]
        labels = {(e.session, e.agent, e.id): e for _, e in reversed(events) if e.type == "session"}
        return [(name, e) for name, e in events if e.type != "session" or labels[e.session, e.agent, e.id] is e]


@transaction.atomic
def place(key: ApiKey, drafts: Sequence[Draft]) -> Placed:
    """Add a request's spans to their traces. What is not returned is held, or is not about an agent."""
    by_trace = defaultdict(list)
    for draft in drafts:
        by_trace[draft.trace_id].append(draft)
    placed = Placed()
    for trace_ids in in_batches(sorted(by_trace), _PER_QUERY):  # In one order, or two processes could deadlock.
        wanted = {name for name in trace_ids if any(draft.concerns_agents for draft in by_trace[name])}
        if unrelated := set(trace_ids) - wanted:
            known = TraceOutline.objects.filter(key=key, trace_id__in=unrelated)
            wanted.update(known.values_list("trace_id", flat=True))
        _advance(key, {name: by_trace[name] for name in trace_ids if name in wanted}, placed)
    return placed


@transaction.atomic
def place_held(key: ApiKey, trace_ids: Sequence[str]) -> Placed:
    """Look again at the held spans of some traces, which may have waited long enough by now."""
    placed = Placed()
    for some in in_batches(sorted(trace_ids), _PER_QUERY):
        _advance(key, {name: [] for name in some}, placed)
    return placed


def holding() -> dict[ApiKey, list[str]]:
    """The ids of the traces that have held spans, by key."""
    found = defaultdict(list)
    traces = TraceOutline.objects.filter(pk__in=HeldSpan.objects.values("trace"), key__in=ApiKey.objects.active())
    for trace in traces.select_related("key__user").defer("nodes"):
        found[trace.key].append(trace.trace_id)
    return found


@transaction.atomic
def forget_held(rows: Sequence[int]) -> None:
    HeldSpan.objects.filter(pk__in=rows).delete()


def forget_old() -> None:
    """Delete the outlines of traces that have gone quiet, and whatever came with a key that no longer works."""
    is_over = Q(updated_at__lt=timezone.now() - _KEPT_FOR) & ~Q(pk__in=HeldSpan.objects.values("trace"))
    old = TraceOutline.objects.filter(is_over | ~Q(key__in=ApiKey.objects.active()))
    while old.exists():
        with transaction.atomic():
            locked = list(old.select_for_update().values_list("pk", flat=True)[:_PER_QUERY])
            TraceOutline.objects.filter(pk__in=locked).only("pk").delete()


def _advance(key: ApiKey, arrivals: dict[str, list[Draft]], placed: Placed) -> None:
    """Bring some traces up to date, and add to `placed` their spans that are ready."""
    traces = _locked_traces(key, arrivals.keys())
    held: dict[int, dict[str, int]] = defaultdict(dict)
    for pk, trace_pk, span_id in HeldSpan.objects.filter(trace__in=traces).values_list("pk", "trace__pk", "span_id"):
        held[trace_pk][span_id] = pk
    logged = _logged_places(key, [draft for drafts in arrivals.values() for draft in drafts])

    to_hold: list[tuple[TraceOutline, Draft]] = []
    released: dict[int, tuple[SpanName, Place]] = {}
    for trace in traces:
        drafts, rows = {draft.span_id: draft for draft in arrivals[trace.trace_id]}, held[trace.pk]
        places, links = _redraw(trace, drafts.values(), logged, rows.keys())
        for span_id, draft in drafts.items():
            if span_id in places:
                placed.spans.append(((trace.trace_id, span_id), places[span_id], draft.events))
            elif draft.events and span_id not in rows:
                to_hold.append((trace, draft))
        released |= {pk: ((trace.trace_id, name), places[name]) for name, pk in rows.items() if name in places}
        touched = {*drafts, *rows}
        placed.links += [((trace.trace_id, ""), link) for link in links if link.spans & touched]

    save_rows(TraceOutline, traces, fields=("nodes",))
    _hold(key, to_hold)
    placed.held += released
    for pk, events in HeldSpan.objects.filter(pk__in=list(released)).values_list("pk", "events"):
        placed.spans.append((*released[pk], _EVENTS.validate_json(events)))


def _locked_traces(key: ApiKey, trace_ids: Collection[str]) -> list[TraceOutline]:
    """Create or touch the traces' rows, which also locks them until the transaction ends."""
    rows = [TraceOutline(key=key, trace_id=name, updated_at=timezone.now()) for name in trace_ids]
    save_rows(TraceOutline, rows, unique=("key", "trace_id"), fields=("updated_at",))
    return list(TraceOutline.objects.filter(key=key, trace_id__in=trace_ids))


def _redraw(
    trace: TraceOutline, drafts: Iterable[Draft], logged: dict[SpanName, Place], held: Collection[str]
) -> tuple[dict[str, Place], list[Link]]:
    """Add spans to a trace's outline. Returns the places that are now settled, and the subagents' calls."""
    outline, now = OUTLINE.validate_json(trace.nodes), timezone.now().timestamp()
    for draft in drafts:
        if draft.span_id not in outline or outline[draft.span_id].kind == "other":
            outline[draft.span_id] = replace(draft.node, arrived=now, place=logged.get((draft.trace_id, draft.span_id)))
    placer = Placer(trace.trace_id, outline)
    placer.place(now)
    trace.nodes = OUTLINE.dump_json(trimmed(outline, keep=held), exclude_defaults=True).decode()
    return {span_id: node.place for span_id, node in outline.items() if node.place}, placer.links()


def _hold(key: ApiKey, spans: Collection[tuple[TraceOutline, Draft]]) -> None:
    if not spans:
        return
    patterns = Policy.objects.filter(pk=key.project_id).values_list("patterns", flat=True).first()
    redactor = Redactor(patterns) if patterns else None
    rows = []
    for trace, draft in spans:
        events = [redactor.event(event) for event in draft.events] if redactor else draft.events
        rows.append(HeldSpan(trace=trace, span_id=draft.span_id, events=_EVENTS.dump_json(events).decode()))
    insert_rows(HeldSpan, rows)


def _logged_places(key: ApiKey, drafts: Sequence[Draft]) -> dict[SpanName, Place]:
    """The spans that are already logged where they would go alone, as version 0.1.0 logged all. They stay there."""
    marks = {}
    for draft in drafts:
        if event := next((each for each in draft.events if draft.span_id in (each.id or "").split(":")), None):
            marks[event.session, event.agent or "", event.id] = draft.trace_id, draft.span_id
    found = {}
    for some in in_batches(marks, _PER_QUERY):
        sessions = AgentSession.objects.top_level().filter(
            project=key.project_id, owner=key.user_id, name__in={name for name, _, _ in some}
        )
        records = LogEvent.objects.filter(session__in=sessions, feed=feeds.OTLP, source_id__in=[m[2] for m in some])
        for session, agent, source_id in records.values_list("session__name", "agent", "source_id"):
            if name := marks.get((session, agent, source_id)):
                found[name] = Place(session, agent or None)
    return found
