"""Resolving deep links to a call, event, step or revision. They use ids from the log, so they survive a rebuild."""

from dataclasses import dataclass

from django.db.models import Q

from sessions.models import AgentSession, TodoSnapshot, ToolCall
from sessions.queries.session_page.family import Family
from sessions.queries.session_page.positions import Position
from sessions.queries.session_page.steps import load_steps


@dataclass(frozen=True)
class Place:
    """The target of a deep link: an agent, a position in its conversation, and what to highlight."""

    agent: AgentSession
    position: Position
    call: ToolCall | None = None
    seq: int | None = None
    """The log position, if the target is a message."""
    step_id: str = ""
    snapshot: TodoSnapshot | None = None


def at_call(family: Family, call_id: str) -> Place | None:
    own = family.session.calls.filter(call_id=call_id).first()
    row = own or ToolCall.objects.filter(session__in=[family.root, *family.subagents], call_id=call_id).first()
    return Place(family.member(row.session_id), Position(row.started_at, row.seq), call=row) if row else None


def at_event(family: Family, seq: int) -> Place | None:
    """The place of a log event. For one that is not shown, the place where it would have been."""
    if (record := family.root.log.filter(seq=seq).defer("payload").first()) is None:
        return None
    agent = next((agent for agent in family.subagents if agent.agent == record.agent), family.root)
    if record.call_id and (row := agent.calls.filter(call_id=record.call_id).first()):
        return Place(agent, Position(row.started_at, row.seq), call=row)
    return Place(agent, Position(record.at, seq), seq=seq)


def at_step(family: Family, step_id: str) -> Place | None:
    """The place of a step's first call or, if it has none, of the call that ticked, dropped or planned it."""
    session = family.session
    if (work := load_steps(session, Q(step_id=step_id)).get(step_id)) is None:
        return None
    step = work.step
    if work.spans and not step.dropped:
        calls = session.calls.filter(work.spans[0].condition("started_at")).order_by("started_at", "seq")
        if first := calls.values_list("started_at", "seq").first():
            return Place(session, Position(*first), step_id=step_id)
    moment = step.finished_at or step.departed_at or step.started_at or step.planned_at
    row = session.calls.filter(started_at=moment).order_by("plan_of", "seq").exclude(plan_of=None).last()
    return Place(session, Position(moment, row.seq) if row else Position(moment), call=row, step_id=step_id)


def at_revision(family: Family, revision: int) -> Place | None:
    snapshot = family.session.snapshots.filter(revision=revision).select_related("call").first()
    if snapshot is None:
        return None
    snapshot.call.session = family.member(snapshot.call.session_id)
    return Place(family.session, Position(snapshot.at, snapshot.call.seq), snapshot=snapshot)
