"""Parses Claude Code's `TaskCreate`, `TaskUpdate`, `TaskList` and `TaskGet`."""

import re
from datetime import timedelta
from typing import Any

from todoboard.plans.dialects.held_list import HeldList
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import check_length, details_in, id_in, ids_in, lines_of, status_of, text_in
from todoboard.plans.items import Item, Reading, UnreadableError
from todoboard.plans.plan import Plan
from todoboard.regex import regex

_TOOLS = frozenset({"TaskCreate", "TaskUpdate", "TaskList", "TaskGet"})
_CREATED = regex(r"Task #(?P<id>\S+) created successfully(?:: (?P<subject>.+))?")
_LISTED = regex(r"^#(?P<id>\S+) \[(?P<status>\w+)\] (?P<subject>.+?)(?: \[blocked by [^][\n]*\])?$", re.MULTILINE)
_PROGRESS = {"pending": 0, "blocked": 0, "in_progress": 1, "completed": 2, "cancelled": 2}
_SAME_MESSAGE = timedelta(seconds=1)


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect."""
    return _tool(call) in _TOOLS


def read(call: TodoCall, plan: Plan) -> Reading | None:
    """Return the todo list after the call, or None if it changes nothing."""
    if _tool(call) == "TaskGet":
        return None
    call.check_accepted()
    result = call.result if isinstance(call.result, dict) else {}
    if _tool(call) == "TaskCreate":
        return _create(call, result, plan)
    return _update(call, result, plan) if _tool(call) == "TaskUpdate" else _catch_up(call, result, plan)


def _tool(call: TodoCall) -> str:
    return call.call.tool.rpartition("__")[2]


def _create(call: TodoCall, result: dict[str, Any], plan: Plan) -> Reading:
    created = _CREATED.match(call.answer)
    task = result["task"] if isinstance(result.get("task"), dict) else created.groupdict() if created else {}
    sent = text_in(call.arguments, "subject", "title")
    subject = sent or text_in(task, "subject") or text_in(call.arguments, "description")
    if subject is None:
        raise UnreadableError("subject: a new task needs its text")
    active_form = text_in(call.arguments, "activeForm")
    return HeldList(plan).create(Item(subject, active_form=active_form, native_id=id_in(task, "id")))


def _update(call: TodoCall, result: dict[str, Any], plan: Plan) -> Reading:
    task_id = id_in(result, "taskId") or id_in(call.arguments, "taskId", "task_id", "id")
    if task_id is None:
        raise UnreadableError("taskId: name the task to update")
    held, change = HeldList(plan), result.get("statusChange")
    fields = call.arguments | ({"status": change["to"]} if isinstance(change, dict) and "to" in change else {})
    if fields.get("status") == "deleted":
        held.remove(task_id)
        return held.reading()
    held.update(task_id, text_in(fields, "subject", "title"), **details_in(fields))
    held.add_dependencies(task_id, ids_in(fields, "addBlockedBy") or ())
    for blocked in ids_in(fields, "addBlocks") or ():
        held.add_dependencies(blocked, [task_id])
    return held.reading()


def _catch_up(call: TodoCall, result: dict[str, Any], plan: Plan) -> Reading | None:
    """A listing shows what teammates did and what came before we joined.

    It may be stale, since calls in one message run at once. So it never moves a task backwards, brings back a deleted
    one, or removes one that was just created.
    """
    tasks = _listed(call, result)
    if tasks is None:
        return None
    held, lately = HeldList(plan), call.call.started_at - _SAME_MESSAGE
    gone = {(step.native_id, step.content) for step in plan.steps if step.departure}
    for task_id, task in tasks.items():
        status, subject = status_of(task.get("status")) or "pending", text_in(task, "subject")
        if item := held.get(task_id):
            held.update(task_id, status=max(item.status, status, key=_PROGRESS.__getitem__))
        elif (task_id, subject) not in gone:
            held.update(task_id, subject, **details_in(task))
    for step in plan.todos:
        if step.native_id not in tasks and step.planned_at < lately:
            held.remove(step.native_id)
    return Reading(held.items, deliberate=False)


def _listed(call: TodoCall, result: dict[str, Any]) -> dict[str, dict[str, Any]] | None:
    tasks = result.get("tasks")
    if not isinstance(tasks, list):
        tasks = [line.groupdict() for line in lines_of(_LISTED, call.answer)]
        if not tasks and not call.answer.startswith("No tasks"):
            return None
    check_length(tasks, "tasks")
    return {task_id: task for task in tasks if isinstance(task, dict) and (task_id := id_in(task, "id"))}
