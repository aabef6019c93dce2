"""Parses the one-item tools of pydantic-ai-todo and pydantic-ai-harness, such as `add_todo`."""

import re
from dataclasses import replace

from todoboard.plans.dialects import checklist
from todoboard.plans.dialects.held_list import HeldList
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import details_in, entries_of, id_in, ids_in, item_of
from todoboard.plans.items import Reading
from todoboard.plans.plan import Plan
from todoboard.regex import regex

_ADD = frozenset({"addtodo", "addtask", "addsubtask"})
_UPDATE = frozenset({"updatetodostatus", "updatetaskstatus"})
_UPDATE_MANY = frozenset({"updatetodostatuses", "updatetaskstatuses"})
_REMOVE = frozenset({"removetodo", "removetask"})
_READ = frozenset({"readtodos", "readplan", "todoread"})
_BY_ID = _UPDATE | _REMOVE | {"setdependency"}
_ID_FIELDS = ("todo_id", "task_id")
_NEW_ID = regex(r"\bid:? ?['\"]?([0-9a-f]{8})\b", re.IGNORECASE)


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect."""
    if call.is_named(_ADD):
        return "content" in call.arguments
    if call.is_named(_BY_ID):
        return id_in(call.arguments, *_ID_FIELDS) is not None
    return call.is_named(_READ) or (call.is_named(_UPDATE_MANY) and "updates" in call.arguments)


def read(call: TodoCall, plan: Plan) -> Reading | None:
    """Return the todo list after the call, or None if it changes nothing."""
    call.check_accepted()
    held, fields = HeldList(plan), call.arguments
    if call.is_named(_ADD):
        # People's task managers have an `add_task` too, so the answer must confirm the family.
        new_ids = _NEW_ID.findall(call.answer)
        return held.create(replace(item_of(fields, "input"), native_id=new_ids[-1])) if new_ids else None
    if call.is_named(_READ):
        return Reading(checklist.with_listed_ids(held.items, call.answer))
    if call.is_named(_REMOVE):
        held.remove(id_in(fields, *_ID_FIELDS))
    elif "setdependency" in call.names:
        held.add_dependencies(id_in(fields, *_ID_FIELDS), ids_in(fields, "depends_on_id") or ())
    else:
        for update in entries_of(fields.get("updates", fields), "updates"):
            held.update(id_in(update, *_ID_FIELDS), **details_in(update))
    return held.reading()
