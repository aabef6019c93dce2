"""Parses calls that todoboard's own tools report themselves, under any name. The result holds the whole list."""

from dataclasses import replace

from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import items_of
from todoboard.plans.items import Reading, UnreadableError
from todoboard.plans.plan import Plan


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect. Only here can a result turn a call into a todo call, and never back."""
    return isinstance(call.call.data, dict) and "todoboard_tool" in call.call.data


def read(call: TodoCall, plan: Plan) -> Reading:
    """Return the todo list after the call."""
    call.check_accepted()
    record = call.call.data
    if not isinstance(todo_list := record.get("todo_list"), dict):
        raise UnreadableError("data.todo_list: must be an object")
    items = items_of(todo_list.get("todos", []), "data.todo_list.todos")
    if record.get("replaces_list"):
        return Reading(items)
    # These styles never reword an item or use its id again.
    steps = {(step.native_id, step.content): step.id for step in plan.todos}
    known = [(item, steps.get((item.native_id, item.content))) for item in items]
    return Reading(
        [replace(item, step_id=step, is_new=not step, depends_on=item.depends_on or ()) for item, step in known],
        deliberate=False,
    )
