"""Comparing a reviewer's verdict with the current plan, to tell whether it is outdated."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Q, QuerySet

from sessions.db.prepared import prepared
from sessions.models import AgentSession, PlanStep, PlanVerdict
from sessions.models.review import Decision
from todoboard.plans.content import Difference, wording_of
from todoboard.plans.plan import Change, Step

_ERASED = "A step that has been erased"


@dataclass(frozen=True, slots=True)
class ChangeSince:
    """One change to the plan since the verdict, for display."""

    kind: str
    text: str
    before: str = ""


@dataclass
class Standing:
    """A verdict, with the differences between the plan that was reviewed and the current one."""

    verdict: PlanVerdict
    differences: list[Difference]

    @property
    def author(self) -> str:
        return self.verdict.author

    @property
    def at(self) -> datetime:
        return self.verdict.at

    @property
    def is_outdated(self) -> bool:
        return bool(self.differences)

    @property
    def is_approval(self) -> bool:
        return self.verdict.decision == Decision.APPROVED

    @property
    def label(self) -> str:
        if self.is_outdated:
            return "Approval outdated" if self.is_approval else "Changed since review"
        return self.verdict.get_decision_display()

    @property
    def look(self) -> str:
        return "warn" if self.is_outdated else "good" if self.is_approval else "bad"

    @cached_property
    def changes(self) -> list[ChangeSince]:
        """The differences in words. It takes a query if a step was reworded."""
        former = self._former_wordings()
        return [
            ChangeSince(each.kind, each.step.content if each.step else _ERASED, former.get(each.former_wording, ""))
            for each in self.differences
        ]

    def _former_wordings(self) -> dict[str, str]:
        if not any(difference.former_wording for difference in self.differences):
            return {}
        revisions = self.verdict.session.snapshots.filter(change_data__icontains='"reworded"')
        changes = (Change.model_validate(c) for each in revisions.values_list("change_data", flat=True) for c in each)
        return {wording_of(change.before): change.before for change in changes if change.before}


def standings_of(sessions: Iterable[AgentSession]) -> dict[int, Standing]:
    """The standing of each session that has a verdict, by primary key."""
    by_pk = {session.pk: session for session in sessions}
    verdicts = _verdicts(by_pk)
    for verdict in verdicts:
        verdict.session = by_pk[verdict.session_id]
    return {standing.verdict.session_id: standing for standing in compare_with_plans(verdicts)}


@prepared
def _verdicts(sessions: Collection[int]) -> QuerySet[PlanVerdict]:
    return PlanVerdict.objects.filter(session__in=sessions)


def compare_with_plans(verdicts: Collection[PlanVerdict]) -> list[Standing]:
    """Compare each verdict with its session's current plan. The sessions should already be loaded."""
    evicted = _evicted_since(verdicts)
    standings = []
    for verdict in verdicts:
        steps = {step.id: step for step in (*evicted[verdict.session_id], *verdict.session.plan.steps)}
        standings.append(Standing(verdict, verdict.content.differences(steps.values())))
    return standings


def _evicted_since(verdicts: Iterable[PlanVerdict]) -> dict[int, list[Step]]:
    """Load the removed steps that a very long plan has evicted since the verdict. Most plans need no query."""
    wanted = Q()
    for verdict in verdicts:
        content = verdict.content
        if verdict.session.plan.steps_forgotten > content.steps_forgotten:
            concerned = Q(step_id__in=[step.id for step in content.steps]) | Q(number__gt=content.steps_planned)
            wanted |= Q(concerned, session=verdict.session_id)
    steps = defaultdict(list)
    for row in PlanStep.objects.filter(wanted) if wanted else ():
        steps[row.session_id].append(row.step)
    return steps
