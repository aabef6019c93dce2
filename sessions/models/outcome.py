from django.db import models

from sessions.models.session import AgentSession
from todoboard.audit.outcome.model import Outcome


class OutcomeCheckpoint(models.Model):
    """An agent's outcome at the end of a stretch of calls, from which a fold resumes."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="outcome_checkpoints", db_index=False)
    at = models.DateTimeField(help_text="The start of the stretch's last call.")
    seq = models.PositiveBigIntegerField(help_text="That call's position in the log.")
    outcome_json = models.TextField("outcome", default="{}")

    class Meta:
        indexes = [models.Index(fields=["session", "at", "seq"], name="checkpoints_of_session")]

    def __str__(self) -> str:
        return f"Outcome of {self.session} at {self.at}"

    @property
    def outcome(self) -> Outcome:
        return Outcome.model_validate_json(self.outcome_json)


class Pause(models.Model):
    """A gap between two of an agent's events that is not working time."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="pauses", db_index=False)
    start = models.DateTimeField()
    end = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["session", "start"], name="pauses_of_session")]

    def __str__(self) -> str:
        return f"Pause from {self.start} to {self.end}"
