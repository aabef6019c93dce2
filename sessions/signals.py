"""The signal that tells listeners, such as the websocket hub, what a commit changed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from django.db import transaction
from django.dispatch import Signal

from sessions.models import AgentSession

committed = Signal()
"""Sent with `changes` after a commit in this process, from any thread."""


@dataclass(frozen=True, slots=True)
class Changes:
    """What one or more commits changed. Combine them with `|`."""

    session_ids: frozenset[int] = frozenset()
    """Top-level sessions that changed or were deleted."""
    access: bool = False
    """Someone may have lost or gained access."""
    unknown: bool = False
    """Some changes may have been missed."""

    def __or__(self, other: Self) -> Self:
        return type(self)(
            self.session_ids | other.session_ids, self.access or other.access, self.unknown or other.unknown
        )

    def __bool__(self) -> bool:
        return bool(self.session_ids) or self.access or self.unknown


def announce(sessions: Iterable[AgentSession]) -> None:
    """Signal that these sessions changed, once the current transaction commits."""
    _send_on_commit(Changes(frozenset(session.root_id for session in sessions)))


def announce_access_change() -> None:
    """Signal a change of access on commit. Open sockets are checked again, and closed if they are affected."""
    _send_on_commit(Changes(access=True))


def _send_on_commit(changes: Changes) -> None:
    if changes:
        # Robust, because a failed notification must not fail a committed write.
        transaction.on_commit(lambda: committed.send_robust(Changes, changes=changes))
