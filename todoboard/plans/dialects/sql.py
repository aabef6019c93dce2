"""Parses Copilot CLI's `sql`, with which the model keeps its todos in a table, by replaying the statements.

The tables' content stays with the plan. After a statement that cannot be replayed, the plan is unknown until the model
empties the table.
"""

import re
from contextlib import suppress

from todoboard.events.cleaning import is_cut
from todoboard.plans.dialects.sql_sandbox import CannotReplayError, Sandbox
from todoboard.plans.dialects.sql_statements import Statement, statements_in
from todoboard.plans.dialects.todo_call import TodoCall
from todoboard.plans.fields import check_length, id_in, status_of, text_in
from todoboard.plans.items import ConcealedError, Item, Reading, UnreadableError
from todoboard.plans.plan import Plan
from todoboard.regex import regex

# As Copilot CLI creates them.
_EMPTY_TABLES = """
CREATE TABLE todos (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT,
    status TEXT DEFAULT 'pending' CHECK (status IN ('pending', 'in_progress', 'done', 'blocked')),
    created_at TEXT DEFAULT (datetime('now')), updated_at TEXT DEFAULT (datetime('now'))
);
CREATE TABLE todo_deps (todo_id TEXT NOT NULL, depends_on TEXT NOT NULL, PRIMARY KEY (todo_id, depends_on));
"""
_NAMES_A_TABLE = regex(r"\btodo(?:s|_deps)\b", re.IGNORECASE)
_PARTLY_DONE = regex(r"Completed (\d{1,6}) statement\(s\) before failure")
_ROWS_CHANGED = regex(r"^ {0,8}(\d{1,9}) row\(s\) (?:inserted|updated|deleted)\b", re.MULTILINE)
_STILL_UNKNOWN = "The plan cannot be known, because an earlier query could not be replayed."


def claims(call: TodoCall) -> bool:
    """Whether the call is in this dialect."""
    query = call.arguments.get("query")
    is_copilots = call.call.tool == "sql" and "description" in call.arguments and isinstance(query, str)
    return (
        is_copilots
        and call.arguments.get("database", "session") == "session"
        and bool(_NAMES_A_TABLE.search(str(query)))
    )


def read(call: TodoCall, plan: Plan) -> Reading | None:
    """Return the todo list after the call, or None if it changes nothing."""
    try:
        statements = _completed(call)
        writes = [statement for statement in statements if statement.writes_todos]
        if not writes:
            return None
        tables = plan.sql_tables or _EMPTY_TABLES
        if plan.gap_at is not None:
            if not any(statement.empties_todos for statement in writes):
                raise ConcealedError(_STILL_UNKNOWN)
            tables = _EMPTY_TABLES
        if any(statement.verb == "rollback" for statement in statements):
            raise CannotReplayError("it rolls a transaction back")
        with Sandbox(tables, now=call.call.started_at) as sandbox:
            changed = [sandbox.run(statement) for statement in writes]
            if plan.gap_at is None:
                _compare_counts(call, statements, changed)
            return Reading(_items(sandbox), sql_tables=sandbox.dump())
    except CannotReplayError as error:
        raise ConcealedError(f"The plan cannot be known, because this query cannot be replayed: {error}.") from None


def _completed(call: TodoCall) -> list[Statement]:
    """The statements that took effect. Those before a failing one stay applied."""
    partly = _PARTLY_DONE.search(call.answer) if call.call.failed else None
    if call.call.failed and not (partly and int(partly[1])):
        call.check_accepted()
    if is_cut(query := call.arguments["query"]):
        raise CannotReplayError("it was too long to keep whole")
    return statements_in(query)[: int(partly[1]) if partly else None]


def _compare_counts(call: TodoCall, statements: list[Statement], changed: list[int]) -> None:
    """Copilot says how many rows each statement changed. If ours differ, we have missed an earlier call."""
    counted = [statement for statement in statements if statement.changes_rows]
    reported = [int(count) for count in _ROWS_CHANGED.findall(call.answer)]
    if len(reported) != len(counted):
        return
    theirs = [count for statement, count in zip(counted, reported, strict=True) if statement.writes_todos]
    writes = (statement for statement in statements if statement.writes_todos)
    ours = [count for statement, count in zip(writes, changed, strict=True) if statement.changes_rows]
    if ours != theirs:
        raise CannotReplayError("it changes other rows here than it did for the agent, so a call may be missing")


def _items(sandbox: Sandbox) -> list[Item]:
    prerequisites: dict[str | None, list[str]] = {}
    for link in sandbox.rows("todo_deps"):
        prerequisites.setdefault(id_in(link, "todo_id"), []).append(id_in(link, "depends_on") or "")
    rows = sandbox.rows("todos")
    with suppress(UnreadableError):
        check_length(rows, "todos")
        return [
            Item(
                content=text_in(row, "title", "description", "id") or "(untitled)",
                status=status_of(row.get("status")) or "pending",
                native_id=id_in(row, "id"),
                depends_on=tuple(prerequisites.get(id_in(row, "id"), ())),
            )
            for row in rows
        ]
    raise CannotReplayError("it leaves more todos than a plan may have")
