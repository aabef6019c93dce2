"""The claims that agents make in their replies."""

from django.db import models
from pydantic import TypeAdapter

from sessions.models.session import AgentSession
from todoboard.audit.replies.claims import Claim, Reply

_CLAIMS = TypeAdapter(tuple[Claim, ...])


class JudgedReply(models.Model):
    """A main agent's reply that makes claims about checks, with their verdicts."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="judged_replies", db_index=False)
    seq = models.PositiveBigIntegerField(help_text="Its event's position in the log.")
    at = models.DateTimeField()
    claims_json = models.TextField("claims")

    class Meta:
        verbose_name_plural = "judged replies"
        indexes = [models.Index(fields=["session", "at", "seq"], name="judged_replies_of_session")]

    def __str__(self) -> str:
        return f"Reply {self.seq}"

    @property
    def reply(self) -> Reply:
        return Reply(self.at, _CLAIMS.validate_json(self.claims_json))

    @reply.setter
    def reply(self, reply: Reply) -> None:
        self.claims_json = _CLAIMS.dump_json(reply.claims, exclude_defaults=True).decode()
