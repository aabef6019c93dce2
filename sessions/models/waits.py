"""The table of waits."""

from django.db import models

from sessions.models.session import AgentSession
from todoboard.events.waits.wait import Wait


class WaitPeriod(models.Model):
    """One wait for a person, open or ended. The open ones are also in their sessions' summaries, for pages to read."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="wait_periods")
    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=32)
    kind = models.CharField(max_length=16, blank=True)
    call_id = models.CharField(max_length=256, blank=True)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)
    wait_data = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["root", "key"], name="one_wait_per_key")]
        indexes = [models.Index(fields=["root", "ended_at"], name="waits_by_end")]

    def __str__(self) -> str:
        return f"{self.kind or 'wait'} {self.key}"

    @property
    def wait(self) -> Wait:
        return Wait.model_validate(self.wait_data)
