"""`todowrite`: each call replaces the list, whose items have priorities and can be cancelled."""

from datetime import datetime
from typing import Annotated, Any, get_args

from pydantic import Field

from todoboard.tools.arguments import AnyCase, Arguments, MaybeEncoded, OptionalText, Text
from todoboard.tools.listing import MARKS, one_line, progress
from todoboard.tools.style import Answer, Style, Tool
from todoboard.tools.todos import Priority, Status, Todo, TodoList

_MARKS = MARKS | {"in_progress": "[~]"}


class Item(Arguments):
    content: Text = Field(description="What to do.")
    status: Annotated[Status, AnyCase] = "pending"
    priority: Annotated[Priority, AnyCase] = "medium"
    reason: OptionalText = Field("", description="Why it was cancelled.")


class Write(Arguments):
    todos: Annotated[list[Item], MaybeEncoded] = Field(description="The whole list, in order. [] clears it.")


class Prioritised(Style):
    name = "priority"
    rules = (
        "Each call replaces the list, so send every item each time. Do the high priorities first. "
        "Keep an item that is no longer needed in the list, as cancelled and with the reason."
    )

    def _tools(self) -> list[Tool[Any]]:
        description = (
            "Write your todo list, for work of three or more steps. Each call replaces the whole list. "
            "Mark each item completed as soon as it is, and cancel one that is no longer needed, with the reason."
        )
        return [Tool("todowrite", description, Write, _write)]


def _write(todo_list: TodoList, write: Write, now: datetime) -> Answer:
    todos = [
        Todo(content=item.content, status=item.status, priority=item.priority, reason=item.reason or None)
        for item in write.todos
    ]
    lines = [f"Todo List {progress(todos)}", "-" * 40]
    for priority in get_args(Priority):
        if group := [_line(todo) for todo in todos if todo.priority == priority]:
            lines += [f"[{priority.upper()}]", *group]
    return Answer("\n".join(lines) if todos else "No tasks.", todo_list.holding(*todos))


def _line(todo: Todo) -> str:
    reason = f" (reason: {todo.reason})" if todo.reason and todo.status == "cancelled" else ""
    return f"{_MARKS[todo.status]} {one_line(todo.content + reason)}"
