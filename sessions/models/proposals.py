from django.db import models

from sessions.models.session import AgentSession
from todoboard.plans.prose import Prose


class Proposal(models.Model):
    """A plan that an agent proposed in prose. Other reports of the same proposal have no row."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="proposals", db_index=False)
    seq = models.PositiveBigIntegerField(help_text="Its event's position in the top-level session's log.")
    at = models.DateTimeField()
    channel = models.CharField(max_length=100, help_text="Its event's type and feed.")
    call_id = models.CharField(max_length=256, blank=True)
    text = models.TextField(blank=True, help_text="Empty if the agent asked for approval without sending the plan.")
    question = models.TextField(blank=True, help_text="What it asked instead.")
    digest = models.CharField(max_length=64, help_text="What a verdict is bound to.")

    class Meta:
        indexes = [models.Index(fields=["session", "at", "seq"], name="proposals_of_session")]

    def __str__(self) -> str:
        return self.prose.title

    @property
    def prose(self) -> Prose:
        return Prose(self.text, self.question, self.digest, self.at, self.channel, self.call_id)
