from django.db import models

from sessions.models.session import AgentSession
from todoboard.events.payloads import event_from
from todoboard.events.types import Event


class LogEvent(models.Model):
    """One link of a session's append-only log, which is the truth that everything else is projected from."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="log", db_index=False)
    seq = models.PositiveBigIntegerField("position")
    type = models.CharField(max_length=32)
    agent = models.CharField(max_length=256, blank=True)
    feed = models.CharField(max_length=64)
    source_id = models.CharField(max_length=256, blank=True, help_text="Recognises a resend. Empty if it had none.")
    call_id = models.CharField(max_length=256, blank=True)
    at = models.DateTimeField()
    received_at = models.DateTimeField()
    writer = models.CharField(max_length=200, help_text="The prefix of the key that wrote it.")
    # Text, not JSONField: the digest is over these exact bytes.
    payload = models.TextField(blank=True, help_text="Empty once erased.")
    salt = models.CharField(max_length=32, blank=True)
    digest = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)

    class Meta:
        verbose_name = "event"
        constraints = [models.UniqueConstraint(fields=["session", "seq"], name="one_event_per_position")]
        indexes = [
            models.Index(fields=["session", "source_id"], name="events_by_source_id"),
            models.Index(fields=["session", "call_id"], name="events_by_call"),
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.seq}"

    def as_event(self, session_name: str) -> Event:
        return event_from(session_name, self, self.payload)
