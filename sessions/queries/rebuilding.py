"""How far the rebuild of a reader's sessions has come."""

from typing import TypedDict

from sessions.models.session import AgentSessionQuerySet


class RebuildProgress(TypedDict):
    left: int
    done: int
    total: int


def progress_of(sessions: AgentSessionQuerySet) -> RebuildProgress:
    """Sessions are counted only while some are left, so this costs one look at an empty index at other times."""
    left = sessions.rebuilding().count()
    total = sessions.top_level().count() if left else 0
    return {"left": left, "done": total - left, "total": total}
