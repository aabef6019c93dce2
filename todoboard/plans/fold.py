"""Folds one todo call into a plan. Pure and deterministic: the same calls in the same order give the same plan."""

from dataclasses import replace

from todoboard.events.calls import Call
from todoboard.plans.dialects import find_dialect
from todoboard.plans.dialects.fields import check_length
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.items import RefusedError, UnreadableError
from todoboard.plans.plan import Outcome, Plan
from todoboard.plans.revising import revise

_WITHHELD = "The sender withheld this call's content."


def concerns_plan(call: Call) -> bool:
    """Whether a call may change the plan. Decided by its name and arguments, so its result never alters the answer."""
    return find_dialect(TodoCall.of(call)) is not None


def only_plans(call: Call) -> bool:
    """Whether planning is all that a call does. A list may also ride on a call that does real work."""
    dialect = find_dialect(TodoCall.of(call))
    return dialect is not None and not dialect.rides_along


def apply_call(plan: Plan, call: Call) -> Outcome:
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
    except UnreadableError as error:
        return (
            Outcome("unchanged", plan, note=_WITHHELD)
            if call.withheld
            else Outcome("unreadable", plan, note=str(error))
        )
    if call.withheld:
        if not reading.items:
            return Outcome("unchanged", plan, note=_WITHHELD)
        reading = replace(reading, deliberate=False)
    return revise(plan, reading, call.started_at)
