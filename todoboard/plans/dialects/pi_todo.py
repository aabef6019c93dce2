"""Parses the `todo` tool of Pi's example extension, whose input is one change and whose result is the whole list."""

from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import items_of, text_in
from todoboard.plans.items import Reading, RefusedError
from todoboard.plans.plan import Plan


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect. Until its result tells, it passes for one of `actions`."""
    data = call.call.data
    return "todo" in call.names and isinstance(data, dict) and data.keys() >= {"todos", "nextId"}


def read(call: TodoCall, plan: Plan) -> Reading:
    """Return the todo list after the call."""
    if error := text_in(call.call.data, "error"):
        raise RefusedError(error)
    return Reading(items_of(call.call.data["todos"], "result.todos"))
