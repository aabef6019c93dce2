"""Parsers for todo tools, one per family (a dialect). The first that recognises a call parses it."""

from todoboard.plans.dialects import (
    actions,
    claude_tasks,
    gemini_tracker,
    item_tools,
    markdown,
    merge,
    own_tools,
    pi_todo,
    rusty,
    sql,
    tree,
    whole_list,
)
from todoboard.plans.dialects.todo_call import Dialect, TodoCall

DIALECTS: tuple[Dialect, ...] = (
    Dialect(own_tools.claims, own_tools.read),
    Dialect(sql.claims, sql.read),
    Dialect(pi_todo.claims, pi_todo.read),
    Dialect(claude_tasks.claims, claude_tasks.read),
    Dialect(gemini_tracker.claims, gemini_tracker.read),
    Dialect(tree.claims, tree.read),
    Dialect(item_tools.claims, item_tools.read),
    Dialect(rusty.claims, rusty.read),
    Dialect(actions.claims, actions.read),
    Dialect(merge.claims, merge.read),
    Dialect(markdown.claims, markdown.read),
    Dialect(whole_list.claims, whole_list.read),
    Dialect(markdown.claims_progress, markdown.read_progress, rides_along=True),
)


def find_dialect(call: TodoCall) -> Dialect | None:
    """Return the dialect that recognises a call, or None if it is no todo call."""
    return next((dialect for dialect in DIALECTS if dialect.claims(call)), None)
