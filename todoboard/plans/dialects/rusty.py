"""Parses Rusty's `todowrite` with an `operation`. Every result holds the whole list."""

import re

from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import id_in, lines_of, status_of, text_in
from todoboard.plans.items import Item, Reading
from todoboard.plans.plan import Plan
from todoboard.regex import regex

_LISTED = regex(r"^[^\w\n]*+(?P<id>T\d+(?:\.\d+)*) \((?P<status>\w+)\) — (?P<text>\S.*)", re.MULTILINE)


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect."""
    return "todowrite" in call.names and isinstance(call.arguments.get("operation"), dict)


def read(call: TodoCall, plan: Plan) -> Reading | None:
    """Return the todo list after the call, or None if it changes nothing."""
    call.check_accepted()
    return listed(call)


def listed(call: TodoCall) -> Reading | None:
    """Parse the list in the call's result, or return None if there is none."""
    operation = call.arguments.get("operation")
    operation = operation if isinstance(operation, dict) else {}
    reason = text_in(operation, "reason")
    items = [
        Item(
            line["text"].strip(),
            status_of(line["status"]) or "pending",
            native_id=line["id"],
            parent=line["id"].rpartition(".")[0] or None,
            reason=reason if line["id"] == id_in(operation, "id") else None,
        )
        for line in lines_of(_LISTED, call.answer)
    ]
    return Reading(items, reason or "") if items else None
