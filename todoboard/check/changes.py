"""An agent's files, commits and branches, worked out in memory as the server does from its tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from todoboard.audit.calls.resets import reports_by
from todoboard.audit.changes.commits import Commit, branch_named_by, branches_in_order, current
from todoboard.audit.changes.documents import CommitDocument
from todoboard.audit.changes.files import ChangedFile, changed_files, changes_by, folder_prefix
from todoboard.audit.outcome.at_commit import outcome_at_commit
from todoboard.audit.outcome.fold import bears_on_outcome, fold
from todoboard.audit.outcome.model import Coverage, Outcome
from todoboard.audit.timeline import CallRecord, CallRef, Weakening
from todoboard.events.calls import Call
from todoboard.events.timing import time_of
from todoboard.events.types import CommitEvent, Event, SessionEvent


@dataclass(frozen=True)
class Changes:
    """What one agent changed. The main agent's include its subagents'."""

    files: list[ChangedFile]
    commits: list[Commit]
    branches: list[str]

    @classmethod
    def of(cls, calls: Iterable[tuple[Call, CallRecord]], events: Sequence[Event], folder: str) -> Self:
        finished = [(call, record) for call, record in calls if call.finished]
        shown = [replace(commit, agent=record.agent) for call, record in finished for commit in reports_by(call)]
        commits = current([*shown, *(Commit.reported_by(each) for each in events if isinstance(each, CommitEvent))])
        changes = [change for call, record in finished for change in changes_by(call, record.facts.files)]
        visits = [(time_of(each), branch_named_by(each)) for each in events if isinstance(each, SessionEvent)]
        return cls(changed_files(changes, commits, folder_prefix(folder)), commits, branches_in_order(visits, commits))


def commit_documents(
    commits: Sequence[Commit], records: Sequence[CallRecord], coverage: Coverage, weakenings: Sequence[Weakening]
) -> list[CommitDocument]:
    """The commits, each with whether it was checked. `records` are the whole session's, which are folded once."""
    bearing = [record for record in records if bears_on_outcome(record.facts)] if commits else []
    checkpoints = [
        (0, Outcome()),
        *((each.end + 1, each.outcome) for each in fold(Outcome(), bearing) if each.is_closed),
    ]
    started = {record.ref: record.at for record in records}
    documents = []
    for commit in commits:
        end = bisect_right(bearing, commit.at, key=lambda record: record.at)
        began = min(commit.at, started.get(CallRef(commit.agent, commit.call_id), commit.at))
        earlier = bisect_left(bearing, began, key=lambda record: record.at)
        start, before = checkpoints[bisect_right(checkpoints, earlier, key=lambda checkpoint: checkpoint[0]) - 1]
        then = outcome_at_commit(commit, before, bearing[start:end], coverage, weakenings)
        documents.append(CommitDocument.of(commit, then))
    return documents
