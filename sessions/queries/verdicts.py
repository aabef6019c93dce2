"""Comparing a reviewer's verdict with the current plan, to tell whether it is outdated."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Q, QuerySet

from sessions.db.prepared import prepared
from sessions.db.sizes import any_of
from sessions.models import AgentSession, PlanStep, PlanVerdict, Proposal
from sessions.models.review import Decision
from sessions.queries.proposals import latest_proposal, latest_proposal_id, proposals_by_id
from todoboard.events.holds import Approval
from todoboard.plans.content import Difference, PlanContent, wording_of
from todoboard.plans.following import beyond_prose
from todoboard.plans.plan import Change, Step

_ERASED = "A step that has been erased"
_OVERTAKEN = "The plan changed in an event that has been erased"


@dataclass(frozen=True, slots=True)
class ChangeSince:
    """One change to the plan since the verdict, for display."""

    kind: str
    text: str
    before: str = ""


@dataclass
class VerdictStatus:
    """A verdict, with the differences between the plan that was reviewed and the current one."""

    verdict: PlanVerdict
    differences: list[Difference]
    proposal: Proposal | None = None
    """The prose plan as it is now."""
    is_rewritten: bool = False
    """That prose is not what the reviewer saw."""
    unreviewed_steps: int = 0
    """How many steps have been written since, and are taken to carry out the reviewed prose."""

    @property
    def author(self) -> str:
        return self.verdict.author

    @property
    def at(self) -> datetime:
        return self.verdict.at

    @property
    def is_outdated(self) -> bool:
        return bool(self.differences) or self.is_rewritten or self.verdict.content.is_overtaken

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
        of_steps = [
            ChangeSince(each.kind, each.step.content if each.step else _ERASED, former.get(each.former_wording, ""))
            for each in self.differences
        ]
        if self.is_rewritten and self.proposal:
            kind = "rewritten" if self.verdict.content.prose else "proposed"
            return [ChangeSince(kind, f"The written plan: {self.proposal}"), *of_steps]
        return of_steps or ([ChangeSince("erased", _OVERTAKEN)] if self.is_outdated else [])

    @property
    def summary(self) -> str:
        """What has changed, in a sentence or two."""
        kinds = Counter(difference.kind for difference in self.differences)
        counts = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        prose = "The written plan is not the one that was reviewed." if self.is_rewritten else ""
        return f"{prose} {f'Steps since: {counts}.' if counts else ''}".strip() or f"{_OVERTAKEN}."

    def _former_wordings(self) -> dict[str, str]:
        if not any(difference.former_wording for difference in self.differences):
            return {}
        revisions = self.verdict.session.snapshots.filter(change_data__icontains='"reworded"')
        changes = (Change.model_validate(c) for each in revisions.values_list("change_data", flat=True) for c in each)
        return {wording_of(change.before): change.before for change in changes if change.before}


def content_of(session: AgentSession) -> PlanContent:
    """The plan as it is now, which a new verdict would be bound to."""
    proposal = latest_proposal(session)
    return PlanContent.of(session.plan, proposal.digest if proposal else "")


def approval_of(root: AgentSession) -> Approval:
    """How a session's plan stands, for an agent whose edits are held."""
    status = verdict_statuses([root]).get(root.pk)
    if status and not status.is_outdated:
        return "approved" if status.is_approval else "changes_requested"
    if status and status.is_approval:
        return "outdated"
    return "unreviewed" if root.plan.steps or root.proposals.exists() else "no_plan"


def verdict_statuses(sessions: Iterable[AgentSession]) -> dict[int, VerdictStatus]:
    """The status of each session that has a verdict, by primary key."""
    by_pk = {session.pk: session for session in sessions}
    verdicts = _verdicts(by_pk)
    for verdict in verdicts:
        verdict.session = by_pk[verdict.session_id]
    return {status.verdict.session_id: status for status in compare_with_plans(verdicts)}


@prepared
def _verdicts(sessions: Collection[int]) -> QuerySet[PlanVerdict]:
    return all_verdicts().filter(session__in=sessions)


def all_verdicts() -> QuerySet[PlanVerdict]:
    """Verdicts as `compare_with_plans` needs them."""
    return PlanVerdict.objects.annotate(proposal_id=latest_proposal_id("session"))


def compare_with_plans(verdicts: Collection[PlanVerdict]) -> list[VerdictStatus]:
    """Compare each verdict with its session's current plan. The sessions should already be loaded."""
    evicted = _evicted_since(verdicts)
    proposal_ids = {verdict: vars(verdict)["proposal_id"] for verdict in verdicts}
    proposals = proposals_by_id(proposal_ids.values())
    return [_status(each, evicted[each.session_id], proposals.get(pk)) for each, pk in proposal_ids.items()]


def _status(verdict: PlanVerdict, evicted: list[Step], proposal: Proposal | None) -> VerdictStatus:
    content = verdict.content
    steps = list({step.id: step for step in (*evicted, *verdict.session.plan.steps)}.values())
    differences = content.differences(steps)
    if proposal is None:
        return VerdictStatus(verdict, differences, is_rewritten=bool(content.prose))
    if content.prose == proposal.digest:
        beyond = beyond_prose(differences, steps, proposal.text, proposal.at)
        unreviewed = sum(each.kind != "dropped" and each not in beyond for each in differences)
        return VerdictStatus(verdict, beyond, proposal, unreviewed_steps=unreviewed)
    # A verdict from before prose was bound is on steps alone. It holds if those had already taken the prose's place.
    bound = {step.id for step in content.steps}
    is_on_steps = content.prose is None and any(step.id in bound and step.planned_at > proposal.at for step in steps)
    return VerdictStatus(verdict, differences, proposal, is_rewritten=not is_on_steps)


def _evicted_since(verdicts: Iterable[PlanVerdict]) -> dict[int, list[Step]]:
    """Load the removed steps that a very long plan has evicted since the verdict. Most plans need no query."""
    wanted = []
    for verdict in verdicts:
        content = verdict.content
        if verdict.session.plan.steps_forgotten > content.steps_forgotten:
            concerned = Q(step_id__in=[step.id for step in content.steps]) | Q(number__gt=content.steps_planned)
            wanted.append(Q(concerned, session=verdict.session_id))
    steps = defaultdict(list)
    for some in any_of(wanted):
        for row in PlanStep.objects.filter(some):
            steps[row.session_id].append(row.step)
    return steps
