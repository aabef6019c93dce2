"""Applies one todo call to a plan. Pure and deterministic: the same calls in the same order give the same plan."""

from dataclasses import replace

from todoboard.events.calls import Call
from todoboard.plans.dialects import find_dialect
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import check_length
from todoboard.plans.items import ConcealedError, Reading, RefusedError, UnreadableError
from todoboard.plans.plan import Outcome, Plan
from todoboard.plans.revising import revise

_WITHHELD = "The sender withheld this call's content."
_UNTIMED = {"untimed": True}
"""The result that a reader gives a todo call whose time it does not know."""


def concerns_plan(call: Call) -> bool:
    """Whether a call may change the plan. Its result may turn a no into a yes, but never the reverse."""
    return find_dialect(TodoCall.of(call)) is not None


def only_plans(call: Call) -> bool:
    """Whether planning is all that a call does. A list may also ride on a call that does real work."""
    dialect = find_dialect(TodoCall.of(call))
    return dialect is not None and not dialect.rides_along


def apply_call(plan: Plan, call: Call) -> Outcome:
    """Return the plan after a call, with what changed or why nothing did."""
    todo_call = TodoCall.of(call)
    dialect = find_dialect(todo_call)
    if dialect is None:
        return Outcome("unchanged", plan)
    if not call.finished:
        return Outcome("pending", plan)
    try:
        reading = dialect.read(todo_call, plan)
        if reading is None:
            return Outcome("unchanged", plan)
        check_length(reading.items, "todos")
    except RefusedError as error:
        return Outcome("refused", plan, note=str(error))
    except ConcealedError as error:
        return Outcome("unreadable", _with_gap(plan, call), note=str(error))
    except UnreadableError as error:
        if not call.withheld:
            return Outcome("unreadable", plan, note=str(error))
        reading = Reading([])
    if call.withheld and not reading.items:
        return Outcome("unchanged", _with_gap(plan, call), note=_WITHHELD)
    outcome = revise(plan, replace(reading, deliberate=False) if call.withheld else reading, call.started_at)
    if tables := reading.sql_tables or plan.sql_tables:
        outcome = replace(outcome, plan=outcome.plan.model_copy(update={"sql_tables": tables}))
    return _untimed(outcome) if call.data == _UNTIMED else outcome


def _untimed(outcome: Outcome) -> Outcome:
    changed = {change.step_id for change in outcome.changes}
    steps = (step.model_copy(update={"untimed": True}) if step.id in changed else step for step in outcome.plan.steps)
    return replace(outcome, plan=outcome.plan.model_copy(update={"steps": tuple(steps)}))


def _with_gap(plan: Plan, call: Call) -> Plan:
    return plan.model_copy(update={"gap_at": call.started_at})
