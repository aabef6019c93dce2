"""Project events that have just been logged, without ever replaying a long session while others wait to write."""

from collections.abc import Iterable

from sessions import projections
from sessions.db.bulk import save_rows
from sessions.models import AgentSession
from sessions.projections import lateness, rebuild, todo_lists
from sessions.projections.batch import Batch


def project_arrivals(batch: Batch) -> None:
    """Sessions that need a rebuild get it here if they are short, and are otherwise left to the background job."""
    for root in lateness.sessions_far_behind(batch.events):
        rebuild.begin(root)
    unseen = [logged for logged in batch.events if _awaits_rebuild(logged.record.session)]
    waiting = {logged.record.session for logged in unseen}
    if unseen:
        batch.events = [logged for logged in batch.events if logged.record.session not in waiting]
        for logged in unseen:
            rebuild.leave_to_rebuild(logged.record)
        save_rows(AgentSession, waiting)
        todo_lists.save_versions(Batch(unseen))  # The next call to a todo tool builds on this one.
    projections.project(batch)
    for root in batch.needs_rebuild:
        rebuild.begin(root)
    _rebuild_short_ones(waiting | batch.needs_rebuild)
    batch.events += unseen


def _awaits_rebuild(root: AgentSession) -> bool:
    """After a fault, which leaves version 0, later events are still projected as well as they can be."""
    return root.is_rebuilding or 0 < root.projection_version < projections.VERSION


def _rebuild_short_ones(roots: Iterable[AgentSession]) -> None:
    allowance = rebuild.EVENTS_PER_PIECE
    for root in sorted(roots, key=lambda root: root.log_length):
        if (allowance := allowance - root.log_length) >= 0 and rebuild.is_short(root):
            rebuild.rebuild(root)
            root.is_rebuilding = False
