from datetime import datetime
from functools import cached_property
from hashlib import sha256
from typing import Self

from django.db import models

from sessions.models.plans import PlanStep
from sessions.models.review import dismissed
from sessions.models.session import AgentSession
from todoboard.audit import findings
from todoboard.audit.rules import FINDING_KINDS, QUIET_KINDS, RULES, kinds_of
from todoboard.audit.scopes import LatestCallsRule
from todoboard.audit.timeline import CallRef, Weakening


class FindingQuerySet(models.QuerySet["Finding"]):
    def undismissed(self) -> Self:
        """The findings that nobody has dismissed, quiet ones too, but no notices."""
        return self.filter(kind__in=Finding.KINDS).exclude(dismissed())

    def raised(self) -> Self:
        """The findings that ask for a person's attention, which quiet and dismissed ones do not."""
        return self.filter(kind__in=Finding.LOUD_KINDS).exclude(dismissed())


class Finding(models.Model):
    """A finding or a step's notice, for as long as it holds.

    Rows come and go as events arrive. Refer to one by its session and `finding_id`, never by a foreign key.
    """

    KINDS = FINDING_KINDS
    """Any other kind is a notice's."""
    LOUD_KINDS = tuple(kind for kind in FINDING_KINDS if kind not in QUIET_KINDS)
    KIND_CHOICES = [(rule.kind, rule.label) for rule in RULES]

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="findings", db_index=False)
    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="all_findings")
    step = models.ForeignKey(PlanStep, models.CASCADE, null=True, blank=True, related_name="findings")
    finding_id = models.CharField(max_length=64)
    kind = models.CharField(max_length=32, help_text="A rule's kind, or a notice's kind.")
    at = models.DateTimeField(
        help_text="When the step was ticked or dropped, the session ended, or the failures began."
    )
    title = models.TextField()
    message = models.TextField()
    todo_id = models.CharField(max_length=64, blank=True)
    todo = models.TextField(blank=True)
    evidence = models.JSONField(default=list, help_text="Calls, each as its `agent` and `call_id`.")
    basis = models.CharField(max_length=64, blank=True, help_text="A digest of its evidence, to which a ruling binds.")

    objects = FindingQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "finding_id"], name="one_finding_per_id")]
        indexes = [models.Index(fields=["session", "kind", "at"], name="findings_by_kind")]

    def __str__(self) -> str:
        return self.title

    @classmethod
    def of(cls, finding: findings.Finding, agent: AgentSession, at: datetime, step: PlanStep | None = None) -> Self:
        """An unsaved row for what a rule found."""
        return cls(
            session=agent,
            root_id=agent.root_id,
            step=step,
            finding_id=finding.id,
            kind=finding.kind,
            at=at,
            title=finding.title,
            message=finding.message,
            todo_id=finding.todo_id or "",
            todo=finding.todo or "",
            evidence=[call._asdict() for call in finding.evidence],
            basis=_basis_of(finding),
        )

    @property
    def calls(self) -> list[CallRef]:
        return [CallRef(**call) for call in self.evidence]

    @cached_property
    def finding(self) -> findings.Finding:
        found = {"id": self.finding_id, "todo_id": self.todo_id or None, "todo": self.todo or None}
        said = {"kind": self.kind, "title": self.title, "message": self.message, "evidence": self.calls}
        return findings.Finding.model_validate(found | said)


def _basis_of(finding: findings.Finding) -> str:
    # A streak that only grows is the same streak. Words count only without calls, since a release may reword them.
    cited = finding.evidence[:1] if finding.kind in kinds_of(LatestCallsRule) else finding.evidence
    return sha256(repr([tuple(call) for call in cited] or finding.message).encode()).hexdigest()[:24]


class AuditState(models.Model):
    """Flags that save the audit a query of an agent's calls. An agent without a row has the defaults."""

    session = models.OneToOneField(AgentSession, models.CASCADE, primary_key=True, related_name="audit_state")
    reports_calls = models.BooleanField(default=False, help_text="It has sent more than its todo list.")
    is_watched = models.BooleanField(default=False, help_text="A rule on its latest calls must run after every call.")
    last_claim_at = models.DateTimeField(null=True, blank=True, help_text="Its latest reply that makes a claim.")
    last_suspect_at = models.DateTimeField(null=True, blank=True, help_text="Its latest call that a call rule judged.")
    weakenings_data = models.JSONField("weakenings", default=list, blank=True)

    def __str__(self) -> str:
        return f"Audit of {self.session}"

    @property
    def weakenings(self) -> list[Weakening]:
        return [Weakening.model_validate(each) for each in self.weakenings_data]

    @weakenings.setter
    def weakenings(self, weakenings: list[Weakening]) -> None:
        self.weakenings_data = [each.model_dump(mode="json", exclude_defaults=True) for each in weakenings]
