"""The todo list model that all styles share. It is stored as JSON, so its fields must stay compatible."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from todoboard.plans.plan import FINISHED

Status = Literal["pending", "in_progress", "completed", "cancelled"]
Priority = Literal["high", "medium", "low"]


class Todo(BaseModel):
    """One item, in the same words for every style. A field that a style lacks is empty."""

    model_config = ConfigDict(frozen=True)

    id: str | None = Field(None, description="The id that the model sees, in the styles that have ids.")
    content: str
    status: Status = "pending"
    active_form: str | None = None
    priority: Priority | None = None
    reason: str | None = None
    parent: str | None = None
    depends_on: tuple[str, ...] = ()
    created_at: datetime | None = None
    updated_at: datetime | None = None

    @property
    def is_open(self) -> bool:
        return self.status not in FINISHED


class TodoList(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    todos: tuple[Todo, ...] = ()
    ids_issued: int = Field(0, ge=0, description="Counts up, so that the id of a cleared item is not given out again.")

    def find(self, todo_id: str | None) -> Todo | None:
        return next((todo for todo in self.todos if todo.id == todo_id), None)

    def holding(self, *todos: Todo) -> Self:
        """A copy of the list with these items instead."""
        return self.model_copy(update={"todos": todos})

    def with_todo(self, todo: Todo) -> Self:
        """A copy with `todo` in place of the item that has its id, or else at the end."""
        if self.find(todo.id):
            return self.holding(*(todo if held.id == todo.id else held for held in self.todos))
        return self.model_copy(update={"todos": (*self.todos, todo), "ids_issued": self.ids_issued + 1})
