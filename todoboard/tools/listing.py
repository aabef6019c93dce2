"""How answers show a list to the model."""

from collections.abc import Sequence

from todoboard.tools.todos import Status, Todo

MARKS: dict[Status, str] = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]", "cancelled": "[-]"}
NEWS_SEPARATOR = "\n\nFrom the board:\n"
"""Comes between an answer and any words from reviewers."""


def one_line(text: str) -> str:
    """So that an item's text cannot pass for further items."""
    return " ".join(text.split())


def progress(todos: Sequence[Todo]) -> str:
    return f"({sum(todo.status == 'completed' for todo in todos)}/{len(todos)} completed)"
