"""Project the commits that git reported or that calls showed, and the branches that agents were on."""

from collections.abc import Iterator
from dataclasses import asdict

from sessions.db.bulk import insert_rows
from sessions.models import AgentSession, BranchVisit, CommitReport
from sessions.projections.batch import Batch
from todoboard.audit.calls.resets import may_report, reports_by
from todoboard.audit.changes.commits import Commit, branch_named_by
from todoboard.events.types import CommitEvent, SessionEvent


def save(batch: Batch) -> None:
    """Needs the calls merged."""
    rows = [
        _row(batch.agent_of(logged), Commit.reported_by(logged.event))
        for logged in batch.events
        if isinstance(logged.event, CommitEvent)
    ]
    if showing := {key: merged for key, merged in batch.calls.items() if may_report(merged.call)}:
        _forget_shown(set(showing))
        rows += [_row(each.row.session, commit) for each in showing.values() for commit in reports_by(each.call)]
    insert_rows(CommitReport, rows)
    insert_rows(BranchVisit, list(_visits(batch)))


def _forget_shown(calls: set[tuple[int, str]]) -> None:
    """A call is merged again when a second feed reports it."""
    sessions, call_ids = zip(*calls, strict=True)
    found = CommitReport.objects.filter(session__in=set(sessions), call_id__in=set(call_ids), from_git=False)
    if stale := [row[0] for row in found.values_list("pk", "session", "call_id") if row[1:] in calls]:
        CommitReport.objects.filter(pk__in=stale).delete()


def _row(agent: AgentSession, commit: Commit) -> CommitReport:
    fields = {name: value for name, value in asdict(commit).items() if name != "agent"}
    return CommitReport(root_id=agent.root_id, session_id=agent.pk, **fields)


def _visits(batch: Batch) -> Iterator[BranchVisit]:
    for logged in batch.events:
        if isinstance(logged.event, SessionEvent) and (name := branch_named_by(logged.event)):
            agent = batch.agent_of(logged)
            yield BranchVisit(root_id=agent.root_id, session_id=agent.pk, name=name, at=logged.record.at)
