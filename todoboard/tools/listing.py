"""Formatting a todo list as text for the model."""

from collections.abc import Sequence

from todoboard.tools.todos import Status, Todo

MARKS: dict[Status, str] = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]", "cancelled": "[-]"}
NEWS_SEPARATOR = "\n\nFrom the board:\n"
"""Separates a tool's output from reviewers' feedback."""


def one_line(text: str) -> str:
    """Collapse whitespace, so that an item's text cannot pass for further items."""
    return " ".join(text.split())


def progress(todos: Sequence[Todo]) -> str:
    return f"({sum(todo.status == 'completed' for todo in todos)}/{len(todos)} completed)"
