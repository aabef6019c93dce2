"""Project the commits that git reported or that calls showed, and the branches that agents were on."""

from collections.abc import Iterator
from dataclasses import asdict

from sessions.db.bulk import insert_rows
from sessions.models import AgentSession, BranchVisit, CommitReport
from sessions.projections.batch import Batch
from todoboard.audit.changes.commits import BRANCH_CHARS, Commit
from todoboard.events.types import CommitEvent, SessionEvent


def save(batch: Batch) -> None:
    """Needs the calls merged."""
    rows = [
        _row(batch.agent_of(logged), Commit.reported_by(logged.event))
        for logged in batch.events
        if isinstance(logged.event, CommitEvent)
    ]
    insert_rows(CommitReport, rows)
    insert_rows(BranchVisit, list(_visits(batch)))


def _row(agent: AgentSession, commit: Commit) -> CommitReport:
    fields = {name: value for name, value in asdict(commit).items() if name != "agent"}
    return CommitReport(root_id=agent.root_id, session_id=agent.pk, **fields)


def _visits(batch: Batch) -> Iterator[BranchVisit]:
    for logged in batch.events:
        if isinstance(logged.event, SessionEvent) and (name := (logged.event.branch or "").strip()[:BRANCH_CHARS]):
            agent = batch.agent_of(logged)
            yield BranchVisit(root_id=agent.root_id, session_id=agent.pk, name=name, at=logged.record.at)
