"""`todo {items}`: a short list with one active item, and a nudge when it goes stale."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from todoboard.tools.arguments import AnyCase, Arguments, Id, MaybeEncoded, Text
from todoboard.tools.listing import MARKS, one_line, progress
from todoboard.tools.style import Answer, RefusalError, Style, Tool
from todoboard.tools.todos import Todo, TodoList


class Item(Arguments):
    id: Id = Field("", description="Your own id for it. By default, its position.")
    text: Text = Field(description="What to do.")
    status: Annotated[Literal["pending", "in_progress", "completed"], AnyCase] = "pending"


class Write(Arguments):
    items: Annotated[list[Item], MaybeEncoded] = Field(description="The whole list, in order.")


class Capped(Style):
    name = "capped"
    rules = (
        "Each call replaces the list, so send every item each time. It holds at most {max_items} items, "
        "and only one may be in_progress. To cancel an item, leave it out and tell the user why."
    )

    def _tools(self) -> list[Tool[Any]]:
        description = (
            "Write your todo list, for work of three or more steps. Each call replaces the whole list. "
            f"At most {self.settings.max_items} items, and only one in_progress."
        )
        return [Tool("todo", description, Write, self._write)]

    def reminder(self, todo_list: TodoList, rounds_since_update: int) -> str | None:
        return "<reminder>Update your todos.</reminder>" if rounds_since_update >= self.settings.remind_after else None

    def _write(self, todo_list: TodoList, write: Write, now: datetime) -> Answer:
        if len(write.items) > self.settings.max_items:
            raise RefusalError(f"Max {self.settings.max_items} todos allowed")
        if sum(item.status == "in_progress" for item in write.items) > 1:
            raise RefusalError("Only one task can be in_progress at a time")
        todos = [
            Todo(id=item.id or str(position), content=item.text, status=item.status)
            for position, item in enumerate(write.items, 1)
        ]
        lines = [f"{MARKS[todo.status]} " + one_line(f"#{todo.id}: {todo.content}") for todo in todos]
        return Answer("\n".join([*lines, "", progress(todos)]) if todos else "No todos.", todo_list.holding(*todos))
