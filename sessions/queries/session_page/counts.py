"""Counts of calls, messages and files for many spans at once. Raw SQL, since the ORM is slow to build it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db import connection

from sessions.models import AgentSession, Answer, FileChange, Message, ToolCall
from sessions.queries.session_page.positions import Span

PLANNING = '{"role":"plan"}'
"""The facts of a call that does nothing but plan."""

# Worded as the partial index of such calls is, so that the database uses it.
_UNSUCCESSFUL = "shown_outcome IN ('failed', 'refused', 'unreadable')"
_CALLS, _MESSAGES, _FILES, _SESSIONS = (m._meta.db_table for m in (ToolCall, Message, FileChange, AgentSession))
_ANSWERS = Answer._meta.db_table


@dataclass(frozen=True, slots=True)
class Counts:
    calls: int = 0
    """Subagents' calls too, but not those that only plan."""
    todo_calls: int = 0
    failed: int = 0
    messages: int = 0
    """Answers from the board too."""
    first_call_at: datetime | None = None
    last_call_at: datetime | None = None
    refused: int = 0
    never_ran: int = 0
    """Those of `calls` that anyone or anything refused."""


def count_in(session: AgentSession, spans: Sequence[Span]) -> list[Counts]:
    """The counts for each span, in one query."""
    calls = f"FROM {_CALLS} WHERE {_scope(session)} AND {_within('started_at')}"
    planners = f"SELECT id FROM {_SESSIONS} WHERE id = {session.root_id:d} OR parent_id = {session.root_id:d}"
    own = f"AND session_id + 0 = {session.pk:d}" if session.parent_id else ""
    rows = _select(
        list(enumerate(spans)),
        f"""SELECT
            (SELECT count(*) {calls}),
            (SELECT count(*) FROM {_CALLS}
                WHERE plan_of_id IN ({planners}) AND {_within("started_at")} AND facts_json = %s {own}),
            (SELECT count(*) {calls} AND {_UNSUCCESSFUL}),
            (SELECT count(*) FROM {_MESSAGES} WHERE session_id = {session.pk:d} AND {_within("at")})
                + (SELECT count(*) FROM {_ANSWERS} WHERE session_id = {session.pk:d} AND {_within("at")}),
            (SELECT min(started_at) {calls}),
            (SELECT max(started_at) {calls}),
            (SELECT count(*) {calls} AND {_UNSUCCESSFUL} AND shown_outcome = 'refused'),
            (SELECT count(*) {calls} AND {_UNSUCCESSFUL} AND facts_json LIKE %s)
        FROM spans ORDER BY owner""",
        PLANNING,
        '%"never_ran":true%',
    )
    return [
        Counts(
            total - planning,
            planning,
            unsuccessful - refused,
            messages,
            _moment(first),
            _moment(last),
            refused,
            never_ran,
        )
        for total, planning, unsuccessful, messages, first, last, refused, never_ran in rows
    ]


def count_files(session: AgentSession, spans: Sequence[tuple[int, Span]]) -> dict[int, int]:
    """The number of distinct files changed, per group. Takes (group number, span) pairs."""
    query = f"""SELECT owner, count(DISTINCT replace(path, %s, '')) FROM spans CROSS JOIN {_FILES}
        WHERE {_scope(session)} AND {_within("at")} GROUP BY owner"""
    return dict(_select(spans, query, session.folder_prefix))


def _select(spans: Sequence[tuple[int, Span]], query: str, *parameters: str) -> list[Any]:
    if not spans:
        return []
    adapt = connection.ops.adapt_datetimefield_value
    values = [
        value
        for owner, (after, until) in spans
        for value in (owner, adapt(after.at), after.seq, adapt(until.at), until.seq)
    ]
    rows = ", ".join(["(%s, %s, %s, %s, %s)"] * len(spans))
    with connection.cursor() as cursor:
        table = f"WITH spans (owner, after_at, after_seq, until_at, until_seq) AS (VALUES {rows})"
        cursor.execute(f"{table} {query}", [*values, *parameters])
        return list(cursor.fetchall())


def _scope(session: AgentSession) -> str:
    return f"{'session_id' if session.parent_id else 'root_id'} = {session.pk:d}"


def _within(column: str) -> str:
    return (
        f"{column} BETWEEN after_at AND until_at"
        f" AND ({column} > after_at OR seq > after_seq) AND ({column} < until_at OR seq <= until_seq)"
    )


def _moment(value: datetime | str | None) -> datetime | None:
    """SQLite does not know the type of a subquery's result."""
    return datetime.fromisoformat(value).replace(tzinfo=UTC) if isinstance(value, str) else value
