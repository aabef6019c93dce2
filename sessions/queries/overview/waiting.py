"""How long agents waited for people, as far as that is known."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from sessions.models import AgentSession, ToolCall, WaitPeriod
from sessions.queries.overview.selection import Period
from todoboard.audit.recurring import permission_name
from todoboard.events.waits.wait import Wait

_INSTANT = (ToolCall.Family.EDIT, ToolCall.Family.PLAN, ToolCall.Family.ASK)


class TimedWait(NamedTuple):
    root: int
    agent: str
    start: datetime
    end: datetime | None
    """None while it is open."""
    is_exact: bool
    """False if the person may have answered well before `end`, as when that is the end of the approved command."""
    permission: str
    """The name of what it asked permission for, or ""."""


def waits_of(roots: QuerySet[AgentSession, Any], period: Period) -> Iterator[TimedWait]:
    """The waits that began in a period, but for questions during which the agent went on working."""
    instant = ToolCall.objects.filter(session=OuterRef("session"), call_id=OuterRef("call_id"), family__in=_INSTANT)
    rows = WaitPeriod.objects.filter(period.holds("started_at"), root__in=roots)
    for root, data, call_is_instant in rows.values_list("root", "wait_data", Exists(instant)):
        wait = Wait.model_validate(data)
        if wait.blocking or wait.kind == "plan":
            is_permission = wait.kind == "permission"
            ends_at_the_answer = wait.answer_was_reported or call_is_instant or not is_permission
            # An agent whose edits are held may go on reading meanwhile.
            is_exact = wait.ending == "answered" and ends_at_the_answer and not wait.hold
            permission = permission_name(wait.tool, wait.reason) if is_permission else ""
            yield TimedWait(root, wait.agent, wait.at, wait.ended_at, is_exact, permission)


def time_in(waits: Iterable[TimedWait]) -> timedelta:
    """The length of one session's ended waits. Those that one agent had open together count once."""
    total = timedelta()
    spans = defaultdict(list)
    for wait in waits:
        if wait.end:
            spans[wait.agent].append((wait.start, wait.end))
    for own in spans.values():
        reached = min(own)[0]
        for start, end in sorted(own):
            total += max(end - max(start, reached), timedelta())
            reached = max(reached, end)
    return total
