from hashlib import sha256

import orjson
from django.db import models

from sessions.models.log import LogEvent
from todoboard.tools.record import Record


def list_key(
    project_id: int, owner_id: int | None, style: str, *, session: str, agent: str, name: str | None, handle: str | None
) -> str:
    """Tells one list from all others. Like a session, a list belongs to one person in one project."""
    identity = ["handle", handle] if handle else ["name", name] if name else ["session", session, agent]
    return sha256(orjson.dumps([project_id, owner_id, style, *identity])).hexdigest()


class ListVersion(models.Model):
    """Finds the latest call on a list that the server keeps, in whichever session. The list itself is in the log."""

    event = models.OneToOneField(LogEvent, models.CASCADE, primary_key=True, related_name="+")
    key = models.CharField(max_length=64)
    number = models.PositiveBigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["key", "number"], name="versions_of_list")]

    def __str__(self) -> str:
        return f"Version {self.number}"

    @property
    def record(self) -> Record | None:
        """None once the call has been erased."""
        return Record.read(orjson.loads(self.event.payload or "{}").get("data"))
