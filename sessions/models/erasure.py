from hashlib import sha256

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from sessions.models.log import EntryProjection, LogEvent
from sessions.models.people import Project
from sessions.models.session import AgentSession


class Policy(models.Model):
    """What a project keeps out of its logs. A project without a row keeps everything, and its writes check nothing."""

    LONGEST_RETENTION = 36_500

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="policy")
    retention_days = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(LONGEST_RETENTION)]
    )
    patterns = models.TextField(blank=True, help_text="Regular expressions, one a line.")
    has_erasures = models.BooleanField(default=False)
    scrubs_due = models.PositiveIntegerField(default=0, help_text="Erasures that may linger in the database's files.")

    class Meta:
        verbose_name_plural = "policies"

    def __str__(self) -> str:
        return f"Policy of {self.project}"


class ErasedSession(models.Model):
    """Recognises an erased session's events when they are sent again."""

    uid = models.UUIDField(unique=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    name_digest = models.CharField(max_length=64)
    erased_at = models.DateTimeField()
    undated = models.JSONField(default=list, help_text="Digests of the ids of events that their time does not betray.")

    class Meta:
        indexes = [models.Index(fields=["project", "name_digest"], name="erased_sessions_by_name")]

    def __str__(self) -> str:
        return f"Erased session {self.uid}"

    @staticmethod
    def digest_of(*names: str) -> str:
        return sha256("\0".join(names).encode()).hexdigest()[:24]


class Erasure(EntryProjection):
    """Recognises copies of erased events that arrive later, by another feed or under another id."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="erasures")
    calls = models.JSONField(default=list, help_text="Pairs of an agent's name and a call id.")
    fingerprints = models.JSONField(default=list)
    trace = models.JSONField(null=True, blank=True, help_text="Recognises the erased text, if a text was erased.")

    def __str__(self) -> str:
        return f"Erasure in {self.session}"


class Retelling(EntryProjection):
    """A later account of a finished call, which contradicts the one that counts."""

    original = models.ForeignKey(LogEvent, models.CASCADE, related_name="retellings")

    def __str__(self) -> str:
        return f"Retelling of {self.original}"
