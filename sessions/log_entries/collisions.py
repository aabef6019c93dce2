"""The log entry for an agent that was told of a collision."""

from sessions.log_entries.base import SessionEntry
from sessions.models import CollisionWarning, LogEvent


class CollisionTold(SessionEntry):
    type = "collision_told"
    key: str

    def describe(self) -> str:
        return "was told that another live session had edited the same file"

    def project(self, record: LogEvent) -> None:
        CollisionWarning.objects.create(record=record, session=record.session, key=self.key)
