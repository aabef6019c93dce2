"""What people have said of an agent's work. Every row is projected from an entry in `sessions.log_entries.review`."""

from functools import cached_property
from typing import Self

from django.apps import apps
from django.db import models
from django.db.models import Exists, OuterRef

from sessions.models.log import EntryProjection
from sessions.models.session import AgentSession
from todoboard.plans.content import PlanContent


class Decision(models.TextChoices):
    APPROVED = "approved", "Approved"
    CHANGES_REQUESTED = "changes_requested", "Changes requested"


class Signed(EntryProjection):
    author = models.CharField(max_length=200)
    at = models.DateTimeField()

    class Meta:
        abstract = True


class CommentQuerySet(models.QuerySet["Comment"]):
    def open(self) -> Self:
        return self.filter(resolved_at=None)

    def undelivered(self) -> Self:
        """Resolving a comment withdraws it."""
        return self.open().filter(for_agent=True, delivered_at=None)


class Comment(Signed):
    """On a step or a call if it names one, and otherwise on the plan."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="comments")
    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="all_comments", db_index=False)
    seq = models.PositiveBigIntegerField(help_text="Its position in the log, by which later acts refer to it.")
    step_id = models.CharField(max_length=64, blank=True)
    call_id = models.CharField(max_length=256, blank=True)
    text = models.TextField()
    decision = models.CharField(max_length=32, choices=Decision, blank=True, help_text="The verdict that it explains.")
    for_agent = models.BooleanField(default=False)
    delivered_at = models.DateTimeField(null=True, blank=True)
    is_acknowledged = models.BooleanField(default=False, help_text="The agent's side confirmed the delivery.")
    resolved_by = models.CharField(max_length=200, blank=True)
    resolved_at = models.DateTimeField(null=True, blank=True)

    objects = CommentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["root", "seq"], name="one_comment_per_position")]
        ordering = ["seq"]

    def __str__(self) -> str:
        return f"Comment by {self.author}"

    def get_absolute_url(self) -> str:
        return f"{self.session.get_absolute_url()}#comment-{self.seq}"


class PlanVerdict(Signed):
    """The latest verdict on an agent's plan. Earlier ones are in the log."""

    session = models.OneToOneField(AgentSession, models.CASCADE, related_name="+")
    decision = models.CharField(max_length=32, choices=Decision)
    content_data = models.JSONField("content")

    def __str__(self) -> str:
        return f"{self.get_decision_display()} by {self.author}"

    @cached_property
    def content(self) -> PlanContent:
        return PlanContent.model_validate(self.content_data)


class ReviewRequest(Signed):
    """Stands until the next verdict."""

    session = models.OneToOneField(AgentSession, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"{self.author} asked for a review"


class RulingQuerySet(models.QuerySet["Ruling"]):
    def with_outdated(self) -> Self:
        """Give each an `outdated`: its finding has other evidence now, or is gone."""
        same = {name: OuterRef(name) for name in ("session", "finding_id", "basis")}
        return self.annotate(outdated=~Exists(apps.get_model("board.Finding").objects.filter(**same)))


class Ruling(Signed):
    """The latest word on a finding. It applies only while the finding has the evidence that its author saw."""

    class Outcome(models.TextChoices):
        CONFIRMED = "confirmed"
        DISMISSED = "dismissed"

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="rulings", db_index=False)
    finding_id = models.CharField(max_length=64)
    outcome = models.CharField(max_length=16, choices=Outcome)
    reason = models.TextField(blank=True)
    basis = models.CharField(max_length=64, blank=True, help_text="The finding's `basis` that the reviewer saw.")

    objects = RulingQuerySet.as_manager()
    outdated: bool

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "finding_id"], name="one_ruling_per_finding")]

    def __str__(self) -> str:
        return f"{self.get_outcome_display()} by {self.author}"


class SecondLook(EntryProjection):
    """The agent has been told of a finding, and is not told again."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="second_looks")
    finding_id = models.CharField(max_length=64)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Second look at {self.finding_id}"


def ruled() -> Exists:
    """This and the next two are conditions for a query of findings."""
    return _exists(Ruling.objects.filter(basis=OuterRef("basis")))


def dismissed() -> Exists:
    return _exists(Ruling.objects.filter(basis=OuterRef("basis"), outcome=Ruling.Outcome.DISMISSED))


def told() -> Exists:
    return _exists(SecondLook.objects.all())


def _exists(rows: models.QuerySet[Ruling] | models.QuerySet[SecondLook]) -> Exists:
    return Exists(rows.filter(session=OuterRef("session"), finding_id=OuterRef("finding_id")))
