from django.db import models

from sessions.db.rows import Row
from sessions.models.people import Project
from sessions.models.session import AgentSession


class Passage(Row):
    """One thing that a search can find. Its text stays where it is: this row only says where that is.

    Migration 0002 builds each database's full-text index on this table. On SQLite that includes a trigger, which a
    migration that alters the table has to create again.
    """

    class Kind(models.TextChoices):
        TITLE = "title", "Titles"
        STEP = "step", "Steps"
        MESSAGE = "message", "Messages"
        CALL = "call", "Calls"

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="passages", db_index=False)
    # Deleting either of these deletes `session` too, so they need no constraint, and no index to enforce one.
    root = models.ForeignKey(AgentSession, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    project = models.ForeignKey(Project, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    key = models.CharField(max_length=300, help_text="Its kind, a colon, and a step id, call id or log position.")
    second = models.PositiveBigIntegerField(help_text="When it happened, in Unix time.")
    digest = models.BigIntegerField(help_text="Tells whether its text has changed.")
    words = models.TextField(help_text="As much of its words as this database's index needs beside it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "key"], name="one_passage_per_key")]

    def __str__(self) -> str:
        return self.key

    @property
    def kind(self) -> str:
        return self.key.partition(":")[0]

    @property
    def reference(self) -> str:
        return self.key.partition(":")[2]
