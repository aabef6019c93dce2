"""Copilot CLI's plan, which it keeps by SQL."""

from datetime import UTC, datetime

import pytest

from todoboard.events.calls import Call
from todoboard.plans.fold import apply_call, concerns_plan
from todoboard.plans.plan import Plan

AT = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
TWO = "INSERT INTO todos (id, title) VALUES ('a', 'Read'), ('b', 'Fix')"
PENDING = [("Read", "pending"), ("Fix", "pending")]


def sql(query, output="", *, tool="sql", is_error=False):
    arguments = {"description": "Todos", "query": query}
    return Call(
        call_id="c", tool=tool, input=arguments, started_at=AT, finished_at=AT, output=output, is_error=is_error
    )


def after(*calls):
    plan = Plan()
    for call in calls:
        outcome = apply_call(plan, sql(call) if isinstance(call, str) else call)
        plan = Plan.model_validate_json(outcome.plan.model_dump_json())
    return outcome


def todos(outcome):
    return [(step.content, step.status) for step in outcome.plan.todos]


@pytest.mark.parametrize(
    "query",
    [
        "UPDATE todos SET status = 'done', updated_at = CURRENT_TIMESTAMP WHERE id = 'a'",
        "update \"todos\" set status='done' where title like 're%'; -- with a note; or two",
        "BEGIN; UPDATE main.todos SET status = 'done' WHERE id IN (SELECT min(id) FROM todos); COMMIT;",
        "UPDATE todos SET status = CASE id WHEN 'a' THEN 'done' ELSE status END, description = 'one; two'",
        "INSERT INTO todos (id, title) VALUES ('a', 'Read') ON CONFLICT (id) DO UPDATE SET status = 'done'",
        "ALTER TABLE todos ADD COLUMN note TEXT; UPDATE todos SET note = 'x', status = 'done' WHERE id = 'a'",
        "CREATE TABLE IF NOT EXISTS todos (id); UPDATE todos SET status = 'done' WHERE id = 'a' RETURNING id",
        "CREATE TABLE n (text); INSERT INTO n VALUES (random()); UPDATE todos SET status = 'done' WHERE id = 'a'",
    ],
)
def test_statements_are_replayed(query):
    assert todos(after(TWO, query)) == [("Read", "completed"), ("Fix", "pending")]


def test_columns_that_the_plan_does_not_show_carry_over():
    outcome = after(
        TWO,
        "UPDATE todos SET description = 'it''s\nlate' WHERE id = 'b'",
        "DELETE FROM todos WHERE description = 'it''s\nlate'",
    )

    assert [(change.kind, change.content) for change in outcome.changes] == [("dropped", "Fix")]


def test_prerequisites_come_from_their_table():
    read, fix = after(TWO, "INSERT INTO todo_deps VALUES ('b', 'a')").plan.todos

    assert fix.depends_on == (read.id,)


def test_now_is_the_time_of_the_call():
    outcome = after("INSERT INTO todos (id, title) VALUES ('a', datetime('now', '+1 day') || ' ' || date())")

    assert todos(outcome) == [("2026-01-03 03:04:05 2026-01-02", "pending")]


def test_a_failed_call_keeps_the_statements_before_the_failure():
    query = "UPDATE todos SET status = 'done' WHERE id = 'a'; UPDATE todos SET status = 'x'; DELETE FROM todos"
    error = "SQL Error after statement 2: CHECK constraint failed\n\nCompleted 1 statement(s) before failure"

    assert todos(after(TWO, sql(query, error, is_error=True))) == [("Read", "completed"), ("Fix", "pending")]
    assert after(TWO, sql(query, "Error: CHECK constraint failed", is_error=True)).effect == "refused"


@pytest.mark.parametrize(
    "query",
    [
        "UPDATE todos SET title = hex(randomblob(4))",
        "UPDATE todos SET title = load_extension('x')",
        "UPDATE todos SET title = printf('%.*c', 1000000000, 'x')",
        "UPDATE todos SET status = 'done' WHERE rowid = 1",
        "INSERT INTO todos (id, title) SELECT name, name FROM notes",
        "INSERT INTO todos (id, title) SELECT file, file FROM pragma_database_list",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n) INSERT INTO todos (id, title) SELECT i, i FROM n",
        "UPDATE todos SET title = (SELECT count(*) FROM " + ", ".join(f"todos t{n}" for n in range(40)) + ")",
        "UPDATE todos SET title = title || title;" * 40,
        "INSERT INTO todos (id, title) SELECT id || (SELECT count(*) FROM todos) || 'x', title FROM todos;" * 30,
        "CREATE TRIGGER again AFTER UPDATE ON todos BEGIN UPDATE todos SET status = 'done'; END",
        "BEGIN; DELETE FROM todos WHERE id = 'a'; ROLLBACK",
        "ALTER TABLE todos RENAME TO old",
        "UPDATE todos SET title = '\0'",
    ],
    ids=lambda query: query[:50].replace("\0", ""),
)
def test_what_cannot_be_replayed_safely_makes_the_plan_unknown(query):
    outcome = after(TWO, query)

    assert (outcome.effect, todos(outcome), outcome.plan.gap_at) == ("unreadable", PENDING, AT)
    assert outcome.note.startswith("The plan cannot be known")


def test_no_statement_reaches_a_file(tmp_path):
    outcome = after(f"ATTACH '{tmp_path}/a.db' AS a; VACUUM INTO '{tmp_path}/todos'; {TWO}")

    assert (todos(outcome), list(tmp_path.iterdir())) == (PENDING, [])


def test_a_missed_call_shows_in_the_count_of_rows():
    outcome = after(TWO, sql("UPDATE todos SET status = 'done' WHERE id = 'c'", "1 row(s) updated."))

    assert "a call may be missing" in outcome.note


def test_an_unknown_plan_stays_so_until_the_table_is_emptied():
    lost = TWO, "UPDATE todos SET title = random()"
    assert after(*lost, "UPDATE todos SET status = 'done'").effect == "unreadable"

    outcome = after(*lost, "DELETE FROM todos; INSERT INTO todos (id, title) VALUES ('c', 'Ship')")
    assert (todos(outcome), outcome.plan.gap_at) == ([("Ship", "pending")], None)
    assert not any(step.dropped for step in outcome.plan.steps)


def test_a_long_plan_fits_the_limits():
    rows = ", ".join(f"('s{n}', 'Step {n}', '{'words ' * 50}')" for n in range(200))
    outcome = after(f"INSERT INTO todos (id, title, description) VALUES {rows}", "UPDATE todos SET status = 'done'")

    assert todos(outcome) == [(f"Step {n}", "completed") for n in range(200)]


def test_other_queries_and_other_tools_are_no_todo_calls():
    assert not concerns_plan(sql("SELECT * FROM notes"))
    assert not concerns_plan(sql(TWO, tool="mcp__shop__sql"))
    assert after(TWO, "SELECT * FROM todos").effect == "unchanged"
