from django.db import models

from sessions.models.log import EntryProjection
from sessions.models.session import AgentSession


class CollisionWarning(EntryProjection):
    """The agent has been told that another session edited a file too, and is not told again."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="collision_warnings")
    key = models.CharField(max_length=64, help_text="A digest of the other session's id and the file's path.")

    def __str__(self) -> str:
        return f"Warning of collision {self.key}"
