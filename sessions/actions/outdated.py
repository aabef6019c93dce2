"""Marking the sessions that an upgrade has outdated, which a start does before it serves anything."""

from sessions.models import AgentSession
from sessions.projection_version import VERSION


def mark_outdated() -> None:
    """Keep readers from relying on the sessions that an older release projected."""
    older = AgentSession.objects.top_level().filter(projection_version__gt=0, projection_version__lt=VERSION)
    unmarked = older.filter(is_rebuilding=False)
    if unmarked.exists():  # Even an update of nothing waits for SQLite's write lock.
        unmarked.update(is_rebuilding=True)
