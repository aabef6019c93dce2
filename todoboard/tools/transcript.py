"""Rebuilds a list from the calls that made it."""

from collections.abc import Iterable

from todoboard.events.calls import Call
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.items import RefusedError
from todoboard.tools.listing import NEWS_SEPARATOR
from todoboard.tools.mcp_names import is_served_as, without_handle_note
from todoboard.tools.style import Style
from todoboard.tools.todos import TodoList


def list_after(calls: Iterable[Call], style: Style, tool_name: str | None = None) -> TodoList:
    """Replay calls to get the resulting list. Refused, invalid and unanswered calls change nothing."""
    names = style.names(tool_name)
    todo_list = TodoList()
    for call in calls:
        tool = names.get(call.tool) or next((name for name in style.tools if is_served_as(call.tool, name)), None)
        if tool and call.finished and (output := _accepted_output(call)) is not None:
            todo_list = style.recall(todo_list, tool, call.input, output, call.started_at)
    return todo_list


def _accepted_output(call: Call) -> str | None:
    """A call's output, or None if it was refused. Many transcripts have no error flag, so the text is checked."""
    todo_call = TodoCall.of(call)
    try:
        todo_call.check_accepted()
    except RefusedError:
        return None
    return without_handle_note(todo_call.answer.partition(NEWS_SEPARATOR)[0])
