"""The structured result that is logged with each call of our tools.

It holds the whole list after the call. That lets the board show a list that began in another session, and lets the
server take up any list from the log alone. `plans/dialects/own_tools.py` reads it.
"""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from todoboard.events.types import Name
from todoboard.tools.style import Answer, Style
from todoboard.tools.todos import TodoList


class Record(BaseModel):
    todoboard_tool: Literal[1]
    """The format's version, under a name that no other tool's result has."""
    style: Name
    replaces_list: bool
    todo_list: TodoList
    number: int | None = Field(None, ge=1, lt=2**62)
    """For a list that the server keeps: the call's place among all calls on it."""
    list_name: Name | None = None
    handle: Name | None = None

    @classmethod
    def of(cls, style: Style, answer: Answer, **place: Any) -> Self:
        return cls(
            todoboard_tool=1, style=style.name, replaces_list=style.replaces_list, todo_list=answer.todo_list, **place
        )

    @classmethod
    def read(cls, data: Any) -> Self | None:
        if not isinstance(data, dict) or "todoboard_tool" not in data:
            return None
        try:
            return cls.model_validate(data)
        except ValidationError:
            return None

    def as_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)
