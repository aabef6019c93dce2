"""Parses `todo {action: add | start | complete | list}`, whose ids first appear in its results."""

import re

from todoboard.plans.dialects import whole_list
from todoboard.plans.dialects.held_list import HeldList
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import id_in, lines_of, status_of, text_in
from todoboard.plans.items import Item, Reading, UnreadableError
from todoboard.plans.plan import Plan, Status
from todoboard.regex import regex

_ACTIONS = ("add", "start", "complete", "list")
_STATUSES: dict[str, Status] = {"start": "in_progress", "complete": "completed"}
_ANSWER = regex(r"(?:Added|Started|Completed): \[(?P<id>[^\]\s]+)\] ?(?P<text>.*)", re.DOTALL)
_LISTED = regex(r"^\[(?P<status>\w+)\] (?P<id>[^\s:]+): (?P<text>\S.*)", re.MULTILINE)


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect."""
    if call.is_named(whole_list.NAMES):
        return "action" in call.arguments and call.arguments.keys().isdisjoint({"todos", "items"})
    # The tool may be renamed. A bare `list` is too common to claim, and changes nothing that we have seen.
    action, fields = call.arguments.get("action"), call.arguments.keys()
    return action in _ACTIONS and fields in ({"action", "description"}, {"action", "id"})


def read(call: TodoCall, plan: Plan) -> Reading | None:
    """Return the todo list after the call, or None if it changes nothing."""
    answer = _ANSWER.match(call.answer)
    if not answer and not call.is_named(whole_list.NAMES):
        return None
    call.check_accepted()
    held, action = HeldList(plan), call.arguments["action"]
    if action not in _ACTIONS:
        raise UnreadableError("action: must be add, start, complete or list")
    native_id = answer["id"] if answer else id_in(call.arguments, "id")
    answered_text = answer["text"].strip() if answer else None
    if action == "add":
        content = text_in(call.arguments, "description") or answered_text
        if not content:
            raise UnreadableError("description: a new todo needs its text")
        return held.create(Item(content, native_id=native_id))
    if action == "list":
        for line in lines_of(_LISTED, call.answer):
            if not held.get(line["id"]):
                held.update(line["id"], line["text"].strip(), status=status_of(line["status"]))
    else:
        held.update(native_id, None if held.get(native_id) else answered_text, status=_STATUSES[action])
    return held.reading()
