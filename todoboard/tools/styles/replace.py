"""`todo_write`: each call replaces the list, and only the first active item stays active."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Field

from todoboard.tools.arguments import AnyCase, Arguments, MaybeEncoded, OptionalText, Text
from todoboard.tools.listing import MARKS, one_line, progress
from todoboard.tools.style import Answer, Style, Tool
from todoboard.tools.todos import Todo, TodoList

_REMINDER_TAG = re.compile(r"<(?=/? ?system-reminder)", re.IGNORECASE)


class Item(Arguments):
    content: Text = Field(description='What to do, such as "Run the tests".')
    status: Annotated[Literal["pending", "in_progress", "completed"], AnyCase] = "pending"
    active_form: OptionalText = Field(
        "",
        description='Shown while it is in progress, such as "Running the tests".',
        validation_alias=AliasChoices("active_form", "activeForm"),
    )


class Write(Arguments):
    todos: Annotated[list[Item], MaybeEncoded] = Field(description="The whole list, in order. [] clears it.")


class Replace(Style):
    name = "replace"
    rules = (
        "Each call replaces the list, so send every item each time. Keep one item in_progress. "
        "To cancel an item, leave it out and tell the user why."
    )

    def _tools(self) -> list[Tool[Any]]:
        description = (
            "Write your todo list, for work of three or more steps. Each call replaces the whole list. "
            "Keep one item in_progress, and mark each one completed as soon as it is."
        )
        return [Tool("todo_write", description, Write, _write)]

    def reminder(self, todo_list: TodoList, rounds_since_update: int) -> str | None:
        if not any(todo.is_open for todo in todo_list.todos):
            return None
        listed = _REMINDER_TAG.sub("&lt;", _listed(todo_list.todos))
        return f"<system-reminder>\nYour todo list {listed}\n</system-reminder>"


def _write(todo_list: TodoList, write: Write, now: datetime) -> Answer:
    active = [position for position, item in enumerate(write.todos) if item.status == "in_progress"]
    demoted = set(active[1:])
    todos = [
        Todo(
            content=item.content,
            status="pending" if position in demoted else item.status,
            active_form=item.active_form or None,
        )
        for position, item in enumerate(write.todos)
    ]
    output = f"Updated todo list {_listed(todos)}" if todos else "Todo list cleared."
    if demoted:
        output += "\nOnly the first in_progress item stays so. The others are now pending."
    return Answer(output, todo_list.holding(*todos))


def _listed(todos: Sequence[Todo]) -> str:
    return "\n".join([f"{progress(todos)}:", *(f"{MARKS[todo.status]} {one_line(todo.content)}" for todo in todos)])
