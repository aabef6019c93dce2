"""The backends that run a toolkit's calls on its list: in this process, or on the server."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol
from weakref import WeakValueDictionary

from todoboard.client.reporter import Reporter
from todoboard.client.toolkit.stores import Store
from todoboard.tools.record import Record
from todoboard.tools.style import Style
from todoboard.tools.todos import Todo, TodoList

_RETRIES_REMEMBERED = 1000


@dataclass(frozen=True, slots=True)
class ToolResult:
    output: str
    """The result to give the model."""
    is_error: bool
    """A refusal: the list is as it was."""
    todos: tuple[Todo, ...]


@dataclass(frozen=True, slots=True)
class ToolUse:
    tool: str
    """The style's own name for it."""
    shown_as: str
    arguments: Any
    call_id: str


class Keeper(Protocol):
    """The interface of a backend that holds a list and runs calls on it."""

    turn: threading.RLock
    """Held for the whole of a call."""

    def run(self, use: ToolUse) -> ToolResult: ...
    def todos(self) -> tuple[Todo, ...]: ...
    def restore(self, todo_list: TodoList) -> None: ...


class LocalKeeper:
    """Runs calls in this process, on the list in a `Store`."""

    # By the store's identity, so that toolkits which share one take turns.
    _turns: WeakValueDictionary[int, threading.RLock] = WeakValueDictionary()
    _handing_out_turns = threading.Lock()

    def __init__(self, style: Style, store: Store, reporter: Reporter | None) -> None:
        self._style = style
        self._store = store
        self._reporter = reporter
        self._results: dict[str, ToolResult] = {}
        with self._handing_out_turns:
            self.turn = self._turns.setdefault(id(store), threading.RLock())

    def run(self, use: ToolUse) -> ToolResult:
        if first := self._results.get(use.call_id):
            return first
        before = self._store.load() or TodoList()
        answer = self._style.run(before, use.tool, use.arguments, datetime.now(UTC))
        if answer.todo_list != before:
            self._store.save(answer.todo_list)
        if self._reporter:
            record = Record.of(self._style, answer).as_data()
            self._reporter.tool_call(use.shown_as, use.arguments, call_id=use.call_id)
            self._reporter.tool_result(use.call_id, answer.output, is_error=answer.is_error, data=record)
        if len(self._results) >= _RETRIES_REMEMBERED:
            del self._results[next(iter(self._results))]
        result = self._results[use.call_id] = ToolResult(answer.output, answer.is_error, answer.todo_list.todos)
        return result

    def todos(self) -> tuple[Todo, ...]:
        return (self._store.load() or TodoList()).todos

    def restore(self, todo_list: TodoList) -> None:
        self._store.save(todo_list)
