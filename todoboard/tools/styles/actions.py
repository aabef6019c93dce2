"""`todo {action}`: one change a call, and one active item at a time."""

import re
from datetime import datetime
from hashlib import sha256
from itertools import count
from typing import Annotated, Any, Literal

from pydantic import Field

from todoboard.tools.arguments import AnyCase, Arguments, Id, OptionalText
from todoboard.tools.listing import one_line
from todoboard.tools.style import Answer, RefusalError, Style, Tool
from todoboard.tools.todos import Status, Todo, TodoList

_STATUS_AFTER: dict[str, Status] = {"Added": "pending", "Started": "in_progress", "Completed": "completed"}
_CHANGE = re.compile(r"(?P<verb>Added|Started|Completed): \[(?P<id>[^\]\s]+)\] (?P<text>.+)")
_LISTED = re.compile(r"^\[(?P<status>pending|in_progress|completed)\] (?P<id>[^\s:]+): (?P<content>.+)", re.MULTILINE)


class Action(Arguments):
    action: Annotated[Literal["add", "start", "complete", "list"], AnyCase]
    description: OptionalText = Field("", description="For add: what to do.")
    id: Id = Field("", description="For start and complete: the id that add gave.")


class Actions(Style):
    name = "actions"
    rules = (
        "Add the items first. Then start one, do it and complete it before you start the next. "
        "This list cannot cancel an item, so tell the user about any that you leave undone."
    )
    replaces_list = False

    def _tools(self) -> list[Tool[Any]]:
        description = (
            "Keep your todo list, for work of three or more steps: add an item, start it, complete it, "
            "or list them all. Complete the active item before you start another."
        )
        return [Tool("todo", description, Action, _act)]

    def recall(self, todo_list: TodoList, tool: str, arguments: Any, output: str, now: datetime) -> TodoList:
        if change := _CHANGE.match(output):
            todo = todo_list.find(change["id"])
            if todo is None:  # An answer shows the text on one line, and the call has it whole.
                added = self.run(TodoList(), tool, arguments, now).todo_list.todos
                todo = Todo(id=change["id"], content=added[0].content if added else change["text"])
            return todo_list.with_todo(todo.model_copy(update={"status": _STATUS_AFTER[change["verb"]]}))
        for line in _LISTED.finditer(output):
            todo = todo_list.find(line["id"]) or Todo(id=line["id"], content=line["content"])
            todo_list = todo_list.with_todo(todo.model_copy(update={"status": line["status"]}))
        return todo_list


def _act(todo_list: TodoList, call: Action, now: datetime) -> Answer:
    if call.action == "list":
        lines = [f"[{todo.status}] {todo.id}: {one_line(todo.content)}" for todo in todo_list.todos]
        return Answer("\n".join(lines) or "No todos.", todo_list)
    if call.action == "add":
        content = call.description or "(unnamed)"
        return _changed(todo_list, "Added", Todo(id=_new_id(todo_list, content, now), content=content))
    if not call.id:
        raise RefusalError(f"Invalid input. id: say which todo to {call.action}")
    active = next((todo for todo in todo_list.todos if todo.status == "in_progress"), None)
    if call.action == "start" and active and active.id != call.id:
        raise RefusalError(f"Already working on: {_named(active)}. Complete it first.")
    if (todo := todo_list.find(call.id)) is None:
        raise RefusalError(f"No todo with id {call.id}.")
    return _changed(todo_list, "Started" if call.action == "start" else "Completed", todo)


def _changed(todo_list: TodoList, verb: str, todo: Todo) -> Answer:
    changed = todo.model_copy(update={"status": _STATUS_AFTER[verb]})
    return Answer(f"{verb}: {_named(todo)}", todo_list.with_todo(changed))


def _named(todo: Todo) -> str:
    return f"[{todo.id}] {one_line(todo.content)}"


def _new_id(todo_list: TodoList, content: str, now: datetime) -> str:
    """Unguessable, so that the model reads the answer, yet made from nothing but the call."""
    ids = (sha256(f"{now}:{serial}:{content}".encode()).hexdigest()[:8] for serial in count(todo_list.ids_issued))
    return next(todo_id for todo_id in ids if not todo_list.find(todo_id))
