"""Tells the history that a Codex fork or subagent copied from its parent apart from its own."""

from datetime import datetime, timedelta
from uuid import UUID

from pydantic import BaseModel

from todoboard.sources.base.values import Record, integer, mapping, moment, string

_BURST = timedelta(seconds=1)
"""A copy is written at once. Where nothing else tells, the first longer pause ends it."""


class CopiedHistory(BaseModel):
    """Follows one rollout from its header on."""

    own_id: str = ""
    first_own_ordinal: int | None = None
    """Newer subagents state it."""
    is_copying: bool = False
    is_dated: bool = False
    """The current turn's id has settled whose turn it is."""
    is_over: bool = False
    last_at: datetime | None = None

    @classmethod
    def after(cls, header: Record) -> "CopiedHistory":
        first_own = integer(header.get("subagent_history_start_ordinal"))
        may_copy = first_own is not None or bool(header.get("forked_from_id"))
        return cls(own_id=string(header.get("id")), first_own_ordinal=first_own, is_over=not may_copy)

    def holds(self, record: Record) -> bool:
        """Whether a record is the parent's. Call it once for each, in order."""
        if self.is_over:
            return False
        was_copying, payload = self.is_copying, mapping(record.get("payload"))
        ordinal, at = integer(record.get("ordinal")), moment(record.get("timestamp"))
        began, forked = _time_in(payload.get("turn_id")), _time_in(self.own_id)
        if self.first_own_ordinal is not None and ordinal is not None:
            self.is_copying = ordinal < self.first_own_ordinal
        elif record.get("type") == "session_meta":
            self.is_copying = payload.get("id") != self.own_id
        elif began and forked:
            self.is_copying, self.is_dated = began < forked, True
        elif not self.is_dated and at and self.last_at and at - self.last_at > _BURST:
            self.is_copying = False
        if payload.get("type") in ("task_complete", "turn_complete", "turn_aborted"):
            self.is_dated = False
        self.last_at, self.is_over = at, was_copying and not self.is_copying and self.is_dated
        return self.is_copying


def _time_in(identifier: object) -> int | None:
    """The milliseconds at the start of a version 7 UUID, which Codex's thread and turn ids are."""
    try:
        parsed = UUID(string(identifier))
    except ValueError:
        return None
    return parsed.int >> 80 if parsed.version == 7 else None
