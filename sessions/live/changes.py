"""How actions say that sessions have changed, without knowing who listens."""

from collections.abc import Iterable

from django.db import transaction
from django.dispatch import Signal

from sessions.models import AgentSession

sessions_changed = Signal()
"""Sent after a commit, from any thread, with `session_ids`: the top-level sessions that it changed."""


def announce(sessions: Iterable[AgentSession]) -> None:
    if session_ids := {session.root_id for session in sessions}:
        # Robust, because a failed notification must not fail a committed write.
        transaction.on_commit(lambda: sessions_changed.send_robust(AgentSession, session_ids=session_ids))
