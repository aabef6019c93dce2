from functools import cached_property
from typing import Self

from django.db import models

from sessions.models.plans import PlanStep
from sessions.models.review import dismissed
from sessions.models.session import AgentSession
from todoboard.audit import findings


class FindingQuerySet(models.QuerySet["Finding"]):
    def raised(self) -> Self:
        """The findings that ask for a person's attention, which notices and dismissed findings do not."""
        return self.filter(kind__in=Finding.Kind.values).exclude(dismissed())


class Finding(models.Model):
    """A finding or a step's notice, for as long as it holds.

    Rows come and go as events arrive. Refer to one by its session and `finding_id`, never by a foreign key.
    """

    class Kind(models.TextChoices):
        DROPPED_STEP = "dropped_step", "Dropped step"
        UNVERIFIED_CHECK = "unverified_check", "Check never ran"
        FAILED_CHECK = "failed_check", "Check failed"
        NO_WORK = "no_work", "No work"
        LEFT_OPEN = "left_open", "Left open"
        STUCK = "stuck", "Stuck"
        HISTORY_CHANGED = "history_changed", "History changed"

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="findings", db_index=False)
    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="all_findings")
    step = models.OneToOneField(PlanStep, models.CASCADE, null=True, blank=True, related_name="finding")
    finding_id = models.CharField(max_length=64)
    kind = models.CharField(max_length=32, help_text="One of `Kind`, or a notice's kind.")
    at = models.DateTimeField(
        help_text="When the step was ticked or dropped, the session ended, or the failures began."
    )
    title = models.TextField()
    message = models.TextField()
    todo_id = models.CharField(max_length=64, blank=True)
    todo = models.TextField(blank=True)
    evidence = models.JSONField(default=list, help_text="Ids of calls by this agent or its subagents.")

    objects = FindingQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "finding_id"], name="one_finding_per_id")]

    def __str__(self) -> str:
        return self.title

    @cached_property
    def finding(self) -> findings.Finding:
        found = {"id": self.finding_id, "todo_id": self.todo_id or None, "todo": self.todo or None}
        said = {"kind": self.kind, "title": self.title, "message": self.message, "evidence": self.evidence}
        return findings.Finding.model_validate(found | said)


class AuditState(models.Model):
    """What spares the audit a look at an agent's history. An agent without a row has the defaults."""

    session = models.OneToOneField(AgentSession, models.CASCADE, primary_key=True, related_name="audit_state")
    reports_calls = models.BooleanField(default=False, help_text="It has sent more than its todo list.")
    keeps_failing = models.BooleanField(
        default=False, help_text="Enough of its latest calls failed for it to be stuck."
    )

    def __str__(self) -> str:
        return f"Audit of {self.session}"
