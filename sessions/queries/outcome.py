"""An agent's outcome at any moment, from the last checkpoint before it and the calls since."""

from datetime import UTC, datetime

from django.db.models import QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from sessions.models import AgentSession, OutcomeCheckpoint, ToolCall
from sessions.queries.audit import calls_of, records_of
from todoboard.audit.changes.commits import Commit
from todoboard.audit.outcome.at_commit import outcome_at_commit
from todoboard.audit.outcome.model import Outcome
from todoboard.audit.outcome.working_time import Pause
from todoboard.audit.timeline import CallRecord


def outcome_of_commit(root: AgentSession, commit: Commit) -> Outcome | None:
    """A session's outcome when a commit was made, from the last checkpoint before the call that made it."""
    call = calls_of(root).filter(session__agent=commit.agent, call_id=commit.call_id, started_at__lte=commit.at)
    began = Coalesce(Subquery(call.values("started_at")[:1]), Value(commit.at))
    checkpoint = root.outcome_checkpoints.filter(at__lt=began).order_by("at", "seq").last() or first_checkpoint()
    records = records_of(calls_after(root, checkpoint).filter(started_at__lte=commit.at), root)
    return outcome_at_commit(commit, checkpoint.outcome, records, root.outcome.coverage, root.outcome.weakenings)


def first_checkpoint() -> OutcomeCheckpoint:
    """An unsaved checkpoint from before any call."""
    return OutcomeCheckpoint(at=datetime.min.replace(tzinfo=UTC), seq=0)


def last_checkpoint(session: AgentSession) -> OutcomeCheckpoint:
    return session.outcome_checkpoints.order_by("at", "seq").last() or first_checkpoint()


def calls_after(session: AgentSession, checkpoint: OutcomeCheckpoint) -> QuerySet[ToolCall]:
    """The later calls that bear on the outcome, oldest first."""
    calls = calls_of(session).filter(bears_on_outcome=True, started_at__gte=checkpoint.at)
    return calls.exclude(started_at=checkpoint.at, seq__lte=checkpoint.seq).order_by("started_at", "seq")


def calls_with_actions(session: AgentSession, latest: int | None = None) -> list[CallRecord]:
    """The calls that reached beyond the machine or cannot be undone, oldest first."""
    calls = calls_of(session).filter(has_actions=True).order_by("-started_at", "-seq")
    return records_of(calls[:latest], session)[::-1]


def pauses_of(session: AgentSession, start: datetime, end: datetime) -> list[Pause]:
    """The agent's waits and idle gaps that may overlap a period."""
    running = session.pauses.filter(start__lte=start).order_by("-start").values("start")[:1]
    pauses = session.pauses.filter(start__gte=Coalesce(Subquery(running), Value(start)), start__lte=end)
    return [Pause(*row) for row in pauses.order_by("start").values_list("start", "end")]
