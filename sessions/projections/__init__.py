"""Everything that is computed from the log. Each stage takes a whole batch, in a few queries."""

from sessions.models import AgentSession
from sessions.projections import (
    calls,
    conversation,
    files,
    findings,
    notifications,
    plans,
    search,
    summaries,
    todo_lists,
)
from sessions.projections.batch import Batch

VERSION = 1
"""Raise it when the same log would now project differently. Older sessions are rebuilt at the next start."""


def project(batch: Batch) -> set[AgentSession]:
    """Bring the projections up to date with the batch. Returns the sessions for which that takes a rebuild."""
    overruled = summaries.add_events(batch)
    overruled |= todo_lists.set_echoes_aside(batch)
    todo_lists.save_versions(batch)
    calls.merge(batch)
    plans.fold(batch)
    calls.save(batch)
    plans.save(batch)
    conversation.save(batch)
    files.save(batch)
    findings.save(batch)
    search.save(batch)
    notifications.queue(batch)
    summaries.save(batch)
    return overruled
