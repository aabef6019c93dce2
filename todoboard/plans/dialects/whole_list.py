"""Parses tools whose every call replaces the list, such as `todo_write`, `update_plan` and `manage_todo_list`."""

from dataclasses import replace
from typing import Any

from todoboard.plans.dialects import checklist, rusty
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import decoded, items_of
from todoboard.plans.items import ConcealedError, Item, Reading, UnreadableError
from todoboard.plans.plan import Plan
from todoboard.regex import regex

_WRITERS = "todowrite writetodos updatetodos settodos updatetodolist managetodolist updateplan writeplan"
NAMES = frozenset({"todo", "todos", *_WRITERS.split()})
_NOTE_CHARS = 500
_LIST_FIELDS = ("todos", "items", "plan", "todoList", "entries", "tasks", "steps")
_PROTOCOL_UPDATES = ("plan", "plan_update", "plan_removed")
_TELLING_ANSWER = regex(r"Updated todo list|Todo list cleared|Todo List \(\d|No t(?:odo|ask)s\.|\[.\] ")


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect."""
    return _is_certain(call) or call.arguments.keys() in ({"todos"}, {"items"})


def read(call: TodoCall, plan: Plan) -> Reading | None:
    """Return the todo list after the call, or None if it changes nothing."""
    if not _is_certain(call) and not _answers_like_a_todo_tool(call):
        return None
    call.check_accepted()
    if call.arguments.get("operation") == "read":
        return None
    if call.arguments.get("sessionUpdate") == "plan_removed":
        return Reading([])
    if call.arguments.keys() == {"script"} and call.answer:
        raise ConcealedError(call.answer[:_NOTE_CHARS])  # Set by a script that we could not read, as the answer says.
    # A step's own wording may look like one of Rusty's lines.
    if (merged := rusty.listed(call)) and ") — " not in str(call.arguments):
        return merged
    try:
        items = _sent_list(call)
    except UnreadableError:
        if not (items := _accepted_list(call)):  # The agent's client may have repaired the input.
            raise
    return Reading(checklist.with_listed_ids(_after_demotion(items, call), call.answer), call.reason)


def _is_certain(call: TodoCall) -> bool:
    return (
        call.is_named(NAMES)
        or call.arguments.get("sessionUpdate") in _PROTOCOL_UPDATES
        or ("todolist" in call.names and "items" in call.arguments)
    )


def _answers_like_a_todo_tool(call: TodoCall) -> bool:
    """A todo tool may be renamed, but other tools take `todos` or `items` too."""
    if call.call.failed:
        return False
    if _TELLING_ANSWER.match(call.answer):
        return True
    data = call.call.data
    return isinstance(data, list) and any(isinstance(entry, dict) and "active_form" in entry for entry in data)


def _sent_list(call: TodoCall) -> list[Item]:
    if not call.arguments and isinstance(bare := decoded(call.call.input), list):
        return items_of(bare, "todos")
    field = next((name for name in _LIST_FIELDS if call.arguments.get(name) is not None), "todos")
    value = call.arguments.get(field)
    if isinstance(value, dict) and "entries" in value:
        return items_of(value["entries"], f"{field}.entries")
    return items_of(value, field)


def _accepted_list(call: TodoCall) -> list[Item]:
    result: Any = call.result
    if isinstance(result, dict):
        result = result.get("update", result)
    if isinstance(result, dict):
        result = result.get("newTodos", result.get("todos"))
    try:
        return items_of(result, "result")
    except UnreadableError:
        return []


def _after_demotion(items: list[Item], call: TodoCall) -> list[Item]:
    """Some tools keep only the first active item, which only their result shows."""
    active = [position for position, item in enumerate(items) if item.status == "in_progress"]
    if len(active) < 2:
        return items
    accepted = _accepted_list(call) or checklist.parse(call.answer, dash="cancelled")
    if len(accepted) < len(items) or sum(item.status == "in_progress" for item in accepted) != 1:
        return items
    demoted = set(active[1:])
    return [replace(item, status="pending") if position in demoted else item for position, item in enumerate(items)]
