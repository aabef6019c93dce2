"""Fold todo calls into plans, with a snapshot per revision."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Q

from sessions.db.bulk import insert_rows
from sessions.models import AgentSession, PlanStep, TodoSnapshot, ToolCall
from sessions.projections.batch import Batch, Fold, MergedCall
from sessions.projections.calls import outcome_of
from sessions.queries.calls import logged_events
from todoboard.events.calls import merge_call
from todoboard.plans.deltas import delta_of
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Outcome, Plan, Step
from todoboard.plans.storing import data_of

_UNAPPLIED = {"refused": ToolCall.Outcome.REFUSED, "unreadable": ToolCall.Outcome.UNREADABLE}


def fold(batch: Batch) -> None:
    sessions = {session.pk: session for session in batch.sessions.values()}
    news = defaultdict(list)
    for merged in batch.calls.values():
        if merged.row.plan_of_id and merged.call.finished:
            news[sessions[merged.row.plan_of_id]].append(merged)

    for session, calls in news.items():
        changed_from = min(merged.changed_from for merged in calls)
        late = session.plan_folded_until is not None and changed_from <= session.plan_folded_until
        base = session.plan
        if late:
            base, replayed = _rewind(batch, session, changed_from)
            calls += replayed
        calls.sort(key=lambda merged: (merged.row.started_at, merged.row.seq))
        plan, outcomes = base, []
        for merged in calls:
            merged.outcome = outcome = apply_call(plan, merged.call)
            merged.row.outcome = _UNAPPLIED.get(outcome.effect, outcome_of(merged.call))
            merged.row.plan_note = _note(outcome)
            outcomes.append((merged.row, outcome))
            plan = outcome.plan
        session.plan, session.plan_data = plan, data_of(plan, session.plan, session.plan_data)
        batch.folds.append(
            Fold(session, base, outcomes, replaces_revisions=late, folded_until=session.plan_folded_until)
        )
        session.plan_folded_until = calls[-1].row.started_at


def save(batch: Batch) -> None:
    snapshots = []
    for done in batch.folds:
        session = done.session
        if done.replaces_revisions:
            session.snapshots.filter(revision__gt=done.base.revision).delete()
            session.steps.filter(planned_in__gt=done.base.revision).delete()
        revisions = [(row, outcome) for row, outcome in done.outcomes if outcome.effect == "applied"]
        earlier = [done.base, *(outcome.plan for _, outcome in revisions)]
        snapshots += [
            TodoSnapshot(
                session_id=session.pk,
                revision=outcome.plan.revision,
                call_id=row.pk,
                at=row.started_at,
                plan_data=delta_of(outcome.plan, previous),
                change_data=[change.model_dump(exclude_defaults=True) for change in outcome.changes],
                reason=outcome.note,
            )
            for (row, outcome), previous in zip(revisions, earlier, strict=False)
        ]
    insert_rows(TodoSnapshot, snapshots)


def changed_steps(batch: Batch) -> Iterator[PlanStep]:
    """Unsaved rows, for the audit to judge and save."""
    return (step_row(done.session, step) for done in batch.folds for step in done.changed_steps)


def step_row(session: AgentSession, step: Step) -> PlanStep:
    row = PlanStep(
        session=session,
        step_id=step.id,
        number=step.number,
        planned_in=step.planned_in,
        step_data=step.model_dump(mode="json", exclude_defaults=True),
        settled_at=step.settled_at,
    )
    row.step = step
    return row


def _rewind(batch: Batch, session: AgentSession, moment: datetime) -> tuple[Plan, list[MergedCall]]:
    """The last plan before a moment, and the stored todo calls since that plan which the batch does not hold."""
    earlier = session.snapshots.filter(at__lt=moment).select_related("call")
    if session.plan.sql_tables:
        earlier = earlier.filter(plan_data__has_key="sql_tables")
    snapshot = earlier.order_by("revision").last()
    stored = session.todo_calls.exclude(finished_at=None).select_related("session")
    if snapshot:
        stored = stored.filter(Q(started_at__gt=snapshot.at) | Q(started_at=snapshot.at, seq__gt=snapshot.call.seq))
    rows = {key: row for row in stored if (key := (row.session_id, row.call_id)) not in batch.calls}
    replayed = {
        key: MergedCall(rows[key], merge_call(events), rows[key].started_at)
        for key, events in logged_events(rows.values()).items()
    }
    batch.calls |= replayed
    return (snapshot.plan if snapshot else Plan()), list(replayed.values())


def _note(outcome: Outcome) -> str:
    if outcome.effect != "applied":
        return outcome.note if outcome.effect in _UNAPPLIED else ""
    counts = Counter(change.kind for change in outcome.changes)
    return f"revision {outcome.plan.revision}: " + ", ".join(f"{kind} {count}" for kind, count in counts.items())
