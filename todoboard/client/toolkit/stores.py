"""The `Store` interface for saving a toolkit's list, and a store in memory."""

from typing import Protocol

from todoboard.tools.todos import TodoList


class Store(Protocol):
    """Holds one list. `TodoList` is a pydantic model, whose JSON every later release will read."""

    def load(self) -> TodoList | None:
        """The saved list, or None if nothing has been saved."""

    def save(self, todo_list: TodoList) -> None: ...


class MemoryStore:
    def __init__(self, todo_list: TodoList | None = None) -> None:
        self._todo_list = todo_list

    def load(self) -> TodoList | None:
        return self._todo_list

    def save(self, todo_list: TodoList) -> None:
        self._todo_list = todo_list
