"""Parses Cursor's `todo_write` with `merge`: named ids change, new ids are added, and the rest stay."""

from todoboard.plans.dialects import whole_list
from todoboard.plans.dialects.held_list import HeldList
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import TEXT_FIELDS, details_in, entries_of, id_in, text_in
from todoboard.plans.items import Reading, UnreadableError
from todoboard.plans.plan import Plan


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect."""
    return call.arguments.get("merge") in (True, "true") and call.is_named(whole_list.NAMES)


def read(call: TodoCall, plan: Plan) -> Reading:
    """Return the todo list after the call."""
    call.check_accepted()
    held = HeldList(plan)
    for position, entry in enumerate(entries_of(call.arguments.get("todos"), "todos")):
        native_id, content = id_in(entry, "id"), text_in(entry, *TEXT_FIELDS)
        if native_id is None and content is None:
            raise UnreadableError(f"todos[{position}].id: a merged todo needs its id, or its content if it is new")
        if native_id is None:
            native_id = next((item.native_id for item in held.items if item.content == content), None)
        held.update(native_id, content, **details_in(entry))
    return held.reading(call.reason)
