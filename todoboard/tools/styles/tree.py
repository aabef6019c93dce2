"""`todo_add`, `todo_list`, `todo_update` and `todo_clear`: items with parents and dependencies, in JSON."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal

import orjson
from pydantic import AliasChoices, Field, ValidationError

from todoboard.plans.fields import decoded
from todoboard.tools.arguments import AnyCase, Arguments, Id, MaybeEncoded, Text
from todoboard.tools.style import Answer, RefusalError, Style, Tool
from todoboard.tools.todos import Status, Todo, TodoList

TreeStatus = Annotated[Literal["pending", "in_progress", "done", "cancelled"], AnyCase]

_STATUSES: dict[str, Status] = {
    "pending": "pending",
    "in_progress": "in_progress",
    "done": "completed",
    "cancelled": "cancelled",
}
_WORDS = {status: word for word, status in _STATUSES.items()}


class Add(Arguments):
    title: Text = Field(description="What to do.")
    parent: Id = Field(
        "",
        description="The id of the todo that this is a part of.",
        validation_alias=AliasChoices("parentId", "parent_id"),
    )
    depends_on: Annotated[list[Id], MaybeEncoded] = Field(
        [],
        description="Ids of the todos that must be finished before this one starts.",
        validation_alias=AliasChoices("dependsOn", "depends_on"),
    )


class List(Arguments):
    status: TreeStatus | None = Field(None, description="Show only the todos with this status.")


class Update(Arguments):
    id: Id
    status: TreeStatus


class Clear(Arguments):
    pass


class Answered(Add, Update):
    """A todo as an earlier answer showed it."""

    created_at: datetime | None = Field(None, alias="createdAt")
    updated_at: datetime | None = Field(None, alias="updatedAt")


class Tree(Style):
    name = "tree"
    rules = (
        "Give the parts of a larger item its id as parentId, and name what must come first in dependsOn. "
        "An item can start only once its dependencies are done or cancelled."
    )
    replaces_list = False

    def _tools(self) -> list[Tool[Any]]:
        return [
            Tool("todo_add", "Add a todo to your list, for work of three or more steps. Answers with it.", Add, _add),
            Tool("todo_list", "List your todos.", List, _list),
            Tool("todo_update", "Set a todo's status, as soon as you start, finish or cancel it.", Update, _update),
            Tool("todo_clear", "Remove the done and cancelled todos. Answers with those that remain.", Clear, _clear),
        ]

    def names(self, tool_name: str | None = None) -> dict[str, str]:
        return {name.replace("todo", tool_name or "todo", 1): name for name in self.tools}

    def recall(self, todo_list: TodoList, tool: str, arguments: Any, output: str, now: datetime) -> TodoList:
        if tool == "todo_clear":
            todo_list = self.run(todo_list, tool, arguments, now).todo_list
        shown = decoded(output)
        for entry in shown if isinstance(shown, list) else [shown]:
            try:
                answered = Answered.model_validate(entry)
            except ValidationError:
                continue
            fields = answered.model_dump(include={"id", "depends_on", "created_at", "updated_at"})
            todo = Todo(
                content=answered.title, status=_STATUSES[answered.status], parent=answered.parent or None, **fields
            )
            serial = int(answered.id) if answered.id.isdecimal() and len(answered.id) < 10 else 0
            issued = max(todo_list.ids_issued, serial)
            todo_list = todo_list.with_todo(todo).model_copy(update={"ids_issued": issued})
        return todo_list


def _add(todo_list: TodoList, call: Add, now: datetime) -> Answer:
    if call.parent:
        _find(todo_list, call.parent)
    depends_on = tuple(dict.fromkeys(call.depends_on))
    for todo_id in depends_on:
        _find(todo_list, todo_id)
    todo = Todo(
        id=str(todo_list.ids_issued + 1),
        content=call.title,
        parent=call.parent or None,
        depends_on=depends_on,
        created_at=now,
        updated_at=now,
    )
    return Answer(_json(_shown(todo)), todo_list.with_todo(todo))


def _list(todo_list: TodoList, call: List, now: datetime) -> Answer:
    return Answer(_array(todo for todo in todo_list.todos if call.status in (None, _WORDS[todo.status])), todo_list)


def _update(todo_list: TodoList, call: Update, now: datetime) -> Answer:
    todo = _find(todo_list, call.id)
    # A dependency that is no longer in the list was cleared, so it was finished.
    awaited = [str(other.id) for other in todo_list.todos if other.id in todo.depends_on and other.is_open]
    if call.status == "in_progress" and awaited:
        raise RefusalError(f"Cannot start {todo.id}: it depends on {', '.join(awaited)}. Finish or cancel that first.")
    todo = todo.model_copy(update={"status": _STATUSES[call.status], "updated_at": now})
    return Answer(_json(_shown(todo)), todo_list.with_todo(todo))


def _clear(todo_list: TodoList, call: Clear, now: datetime) -> Answer:
    remaining = [todo for todo in todo_list.todos if todo.is_open]
    return Answer(_array(remaining), todo_list.holding(*remaining))


def _find(todo_list: TodoList, todo_id: str) -> Todo:
    if (todo := todo_list.find(todo_id)) is None:
        raise RefusalError(f"Todo not found: {todo_id}")
    return todo


def _shown(todo: Todo) -> dict[str, Any]:
    return {
        "id": todo.id,
        "title": todo.content,
        "status": _WORDS[todo.status],
        "parentId": todo.parent,
        "dependsOn": todo.depends_on,
        "createdAt": todo.created_at,
        "updatedAt": todo.updated_at,
    }


def _array(todos: Iterable[Todo]) -> str:
    return _json([_shown(todo) for todo in todos])


def _json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_UTC_Z).decode()
