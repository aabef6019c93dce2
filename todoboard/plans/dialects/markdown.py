"""Parses lists sent as Markdown: Roo Code, Goose, the Agent Client Protocol, and Cline's `task_progress`."""

from todoboard.events.cleaning import valid_text
from todoboard.plans.dialects import checklist, whole_list
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import decoded, text_in
from todoboard.plans.items import Reading, UnreadableError
from todoboard.plans.plan import Plan

_EDITED_BY_THE_USER = "User edits todo"


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect."""
    is_todo_tool = call.is_named(whole_list.NAMES) or "sessionUpdate" in call.arguments
    return is_todo_tool and _markdown(call) is not None


def read(call: TodoCall, plan: Plan) -> Reading:
    """Return the todo list after the call."""
    call.check_accepted()
    if call.answer.startswith(_EDITED_BY_THE_USER):
        return Reading(checklist.parse(call.answer), deliberate=False)
    text = _markdown(call) or ""
    items = checklist.parse(valid_text(text))
    if text.strip() and not items:
        raise UnreadableError("content: write each todo on its own line, as `- [ ] text` or `- [x] text`")
    return Reading(items, call.reason)


def claims_progress(call: TodoCall) -> bool:
    """Whether a call to any tool carries a `task_progress` checklist."""
    return text_in(call.arguments, "task_progress") is not None


def read_progress(call: TodoCall, plan: Plan) -> Reading | None:
    """Parse a `task_progress` checklist. It counts even if the call that carried it failed."""
    items = checklist.parse(text_in(call.arguments, "task_progress") or "")
    return Reading(items) if items else None


def _markdown(call: TodoCall) -> str | None:
    nested = call.arguments.get("plan")
    fields = nested if isinstance(nested, dict) else call.arguments
    todos = fields.get("todos")
    if isinstance(todos, str) and decoded(todos) is todos:
        clears = not todos.strip() and "updatetodolist" in call.names
        return todos if clears or checklist.parse(todos) else None
    content = fields.get("content")
    return content if isinstance(content, str) and todos is None else None
