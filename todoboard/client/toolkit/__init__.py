"""A todo tool for your own agent loop. See docs/todo-tools.md."""

from todoboard.client.toolkit.keepers import ToolResult
from todoboard.client.toolkit.server_store import ServerStore
from todoboard.client.toolkit.stores import MemoryStore, Store
from todoboard.client.toolkit.toolkit import TodoToolkit
from todoboard.client.toolkit.transcripts import list_from_transcript
from todoboard.tools.todos import Todo, TodoList

__all__ = [
    "MemoryStore",
    "ServerStore",
    "Store",
    "Todo",
    "TodoList",
    "TodoToolkit",
    "ToolResult",
    "list_from_transcript",
]
