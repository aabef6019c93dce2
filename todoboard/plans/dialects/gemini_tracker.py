"""Parses Gemini CLI's tracker tools."""

from dataclasses import replace

from todoboard.plans.dialects.held_list import HeldList
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import details_in, id_in, ids_in, item_of, text_in
from todoboard.plans.items import Reading
from todoboard.plans.plan import Plan
from todoboard.regex import regex

_WRITERS = frozenset({"trackercreatetask", "trackerupdatetask", "trackeradddependency"})
_READERS = frozenset({"trackergettask", "trackerlisttasks", "trackervisualize"})
_CREATED = regex(r"Created task (\w+):")


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect."""
    return call.is_named(_WRITERS) or call.is_named(_READERS)


def read(call: TodoCall, plan: Plan) -> Reading | None:
    """Return the todo list after the call, or None if it changes nothing."""
    if call.is_named(_READERS):
        return None
    call.check_accepted()
    held, fields = HeldList(plan), call.arguments
    if "trackercreatetask" in call.names:
        created = _CREATED.search(call.answer)
        return held.create(replace(item_of(fields, "input"), native_id=created[1] if created else None))
    if "trackerupdatetask" in call.names:
        held.update(id_in(fields, "id"), text_in(fields, "title"), **details_in(fields))
    else:
        held.add_dependencies(id_in(fields, "taskId"), ids_in(fields, "dependencyId") or ())
    return held.reading()
