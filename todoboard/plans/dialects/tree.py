"""Parses `todo_add`, `todo_update`, `todo_list` and `todo_clear`, which return todos as JSON."""

from typing import Any

from todoboard.plans.dialects import whole_list
from todoboard.plans.dialects.held_list import HeldList
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import TEXT_FIELDS, check_length, details_in, id_in, item_of, text_in
from todoboard.plans.items import Reading, UnreadableError
from todoboard.plans.plan import FINISHED, Plan

_NAMES = frozenset({"todoadd", "todoupdate", "todolist", "todoclear"})


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect."""
    return call.is_named(_NAMES) and not call.is_named(whole_list.NAMES) and "items" not in call.arguments


def read(call: TodoCall, plan: Plan) -> Reading:
    """Return the todo list after the call."""
    call.check_accepted()
    held, result = HeldList(plan), call.result
    if "todoclear" in call.names:
        return Reading([item for item in held.items if item.status not in FINISHED])
    if "todolist" in call.names:
        # The answer may be filtered, so what it leaves out has not gone.
        listed = [entry for entry in result if isinstance(entry, dict)] if isinstance(result, list) else []
        check_length(listed, "result")
        for entry in listed:
            _update(held, entry)
        return held.reading()
    todo = call.arguments | (result if isinstance(result, dict) else {})
    if "todoadd" in call.names:
        return held.create(item_of(todo, "input"))
    if id_in(todo, "id") is None:
        raise UnreadableError("id: name the todo to update")
    _update(held, todo)
    return held.reading(call.reason)


def _update(held: HeldList, todo: dict[str, Any]) -> None:
    held.update(id_in(todo, "id"), text_in(todo, *TEXT_FIELDS), **details_in(todo))
