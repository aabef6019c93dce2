"""Steps with the stretches of the conversation that were theirs.

The rule is that of `todoboard.audit.evidence.calls_for`, put as spans so that calls are counted and not read.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import OuterRef, Q, Subquery

from sessions.models import AgentSession, PlanStep
from sessions.queries.audit import calls_of, cited_calls
from sessions.queries.checklist import Row
from sessions.queries.outcome import pauses_of
from sessions.queries.session_page.counts import PLANNING, count_files, count_in
from sessions.queries.session_page.positions import END, Position, Span
from todoboard.audit.outcome.working_time import worked_between
from todoboard.audit.timeline import CallRef
from todoboard.plans.plan import Step


@dataclass(eq=False)
class StepWork:
    record: PlanStep
    spans: list[Span] = field(default_factory=list)
    calls: int = 0
    calls_not_run: int = 0
    """Those of `calls` that were refused, or that wait for permission."""
    files: int = 0
    duration: timedelta | None = None

    @property
    def step(self) -> Step:
        return self.record.step

    @property
    def verdict(self) -> str | None:
        return self.record.verdict or ("worked_on" if self.calls > self.calls_not_run else None)

    @property
    def badge(self) -> str:
        return self.record.badge

    @cached_property
    def row(self) -> Row:
        return Row(self.step, 0, [], self)


def load_steps(session: AgentSession, which: Q) -> dict[str, StepWork]:
    """By step id, in the order that they were planned."""
    calls = calls_of(session).order_by("-started_at", "-seq").values("started_at")
    last_work = calls.filter(started_at__lte=OuterRef("settled_at")).exclude(facts_json=PLANNING)
    todo_calls = session.todo_calls.filter(session=session, facts_json=PLANNING).order_by("-started_at")
    records = session.steps.filter(which).annotate(last_work=Subquery(last_work[:1]))
    burst_after = todo_calls.filter(started_at__lt=OuterRef("last_work")).values("started_at")
    steps = [
        StepWork(record, _spans(record.step, record.last_work, record.burst_after))
        for record in records.annotate(burst_after=Subquery(burst_after[:1]))
    ]
    _measure(session, steps)
    return {work.step.id: work for work in steps}


def _spans(step: Step, last_work: datetime | None, burst_after: datetime | None) -> list[Span]:
    active = list(_active_spans(step))
    if step.status != "completed" or last_work is None or last_work < step.planned_at:
        return active
    if active and (step.pauses or active[0].after.at <= last_work):
        return active
    # Ticked with no call while it was active: the work came just before.
    began = max(burst_after or step.planned_at, step.planned_at)
    return [Span(Position(began), Position(step.finished_at or last_work))]


def _active_spans(step: Step) -> Iterator[Span]:
    began = step.started_at
    for paused, resumed in step.pauses:
        if began:
            yield Span(Position(began), Position(paused))
        began = resumed
    if began:
        ended = step.finished_at or step.departed_at
        yield Span(Position(began), Position(ended) if ended else END)


def _held_calls(session: AgentSession) -> list[datetime]:
    """When the calls that wait for an answer were asked for."""
    held = [CallRef(wait.agent, wait.call_id) for wait in session.waits if wait.call_id]
    calls = cited_calls(session, held) if held else {}
    return [row.started_at for ref, row in calls.items() if ref in held and row.facts_json != PLANNING]


def _measure(session: AgentSession, steps: list[StepWork]) -> None:
    # On a coarse clock, a step's first calls bear the same time as the call that began it.
    owned = [
        (number, Span(Position(after.at, 0), until)) for number, work in enumerate(steps) for after, until in work.spans
    ]
    files = count_files(session, owned)
    first = min((work.step.planned_at for work in steps if work.spans), default=None)
    pauses = pauses_of(session, first, session.updated_at) if first else []
    held = _held_calls(session)
    for (number, span), counts in zip(owned, count_in(session, [span for _, span in owned]), strict=True):
        work = steps[number]
        work.calls += counts.calls
        work.calls_not_run += counts.never_ran + sum(span.after.at <= at <= span.until.at for at in held)
        work.files = files.get(number, 0)
        began = work.step.started_at or counts.first_call_at or span.after.at
        ended = work.step.finished_at or work.step.departed_at or min(span.until.at, session.updated_at)
        work.duration = worked_between(began, ended, pauses)
