from collections.abc import Iterator
from functools import cached_property
from itertools import tee

from django.db import models

from sessions.db.rows import Row
from sessions.models.calls import ToolCall
from sessions.models.session import AgentSession
from todoboard.plans import deltas
from todoboard.plans.plan import Change, Plan, Step

_ROWS_AT_ONCE = 20


class TodoSnapshot(Row):
    """The plan after one call changed it. Read it from `plan`: most rows' `plan_data` holds only a delta."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="snapshots", db_index=False)
    revision = models.PositiveIntegerField()
    call = models.OneToOneField(ToolCall, models.CASCADE, related_name="snapshot")
    at = models.DateTimeField()
    plan_data = models.JSONField("plan")
    change_data = models.JSONField("changes")
    reason = models.TextField(blank=True, help_text="The agent's stated reason for the change.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "revision"], name="one_snapshot_per_revision")]

    def __str__(self) -> str:
        return f"Revision {self.revision}"

    @cached_property
    def plan(self) -> Plan:
        if deltas.is_whole(self.plan_data):
            return Plan.model_validate(self.plan_data)
        span = (deltas.last_whole(self.revision), self.revision)
        # This row too, in the same query, since a late call may have rewritten them all meanwhile.
        rows = TodoSnapshot.objects.filter(session=self.session_id, revision__range=span).order_by("revision")
        *_, whole = {}, *deltas.expand(rows.values_list("plan_data", flat=True))
        return Plan.model_validate(whole)

    @classmethod
    def between(cls, session: AgentSession, first: int, last: int) -> Iterator["TodoSnapshot"]:
        """These revisions and those between them, each with its call and its plan, from one query."""
        found = cls.objects.filter(session=session, revision__range=(deltas.last_whole(first), last))
        rows, stored = tee(found.select_related("call").order_by("revision").iterator(_ROWS_AT_ONCE))
        for row, whole in zip(rows, deltas.expand(each.plan_data for each in stored), strict=True):
            if row.revision >= first:
                row.plan = Plan.model_validate(whole)
                yield row

    @cached_property
    def changes(self) -> list[Change]:
        return [Change.model_validate(change) for change in self.change_data]


class PlanStep(Row):
    """A step as it last stood. A plan forgets steps that left long ago; this table does not."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="steps", db_index=False)
    step_id = models.CharField(max_length=64)
    number = models.PositiveIntegerField()
    planned_in = models.PositiveIntegerField("first revision")
    step_data = models.JSONField()
    settled_at = models.DateTimeField(null=True, blank=True, help_text="When it was ticked or dropped.")
    verdict = models.CharField(max_length=16, blank=True)
    badge = models.CharField(max_length=32, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "step_id"], name="one_step_per_id")]
        indexes = [models.Index(fields=["session", "settled_at"], name="steps_by_settling")]
        ordering = ["number"]

    def __str__(self) -> str:
        return self.step.content

    @cached_property
    def step(self) -> Step:
        return Step.model_validate(self.step_data)
