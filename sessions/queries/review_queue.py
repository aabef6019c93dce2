"""The review queue: plans, findings and comments that need attention."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from operator import attrgetter

from django.db.models import QuerySet

from sessions import access
from sessions.models import AgentSession, Comment, Finding, Membership, PlanVerdict, Project, ReviewRequest, User
from sessions.models.review import ruled
from sessions.queries.comments import CommentWithSubject, with_subjects
from sessions.queries.faults import load_around_faults
from sessions.queries.verdicts import all_verdicts, compare_with_plans, verdict_statuses

SHOWN = 50
_VERDICTS_CHECKED = 300
"""Whether a verdict is outdated is not a column, so only those of the latest sessions are looked at."""


@dataclass(frozen=True, slots=True)
class PlanToReview:
    session: AgentSession
    label: str
    text: str
    since: datetime


@dataclass
class Queue:
    """One user's review queue across projects. Each part is loaded on first use."""

    projects: QuerySet[Project]
    user: User

    @cached_property
    def reviewable(self) -> set[int]:
        return set(access.projects_of(self.user, Membership.Role.REVIEWER).values_list("pk", flat=True))

    @cached_property
    def plans(self) -> list[PlanToReview]:
        """The plans to review, longest wait first. Each agent appears once, with its most urgent reason."""
        verdicts = all_verdicts().filter(session__project__in=self.projects).order_by("-session__updated_at")
        verdicts = verdicts.filter(session__is_rebuilding=False).exclude(session__parent__is_rebuilding=True)
        latest = list(verdicts.select_related("session__parent", "session__project")[:_VERDICTS_CHECKED])
        waiting = AgentSession.objects.rebuilt().filter(project__in=self.projects, state="waiting")
        reasons = (
            *load_around_faults(latest, _outdated, lambda verdict: _unreadable(verdict.session), "the verdict"),
            *self._requested(),
            *load_around_faults(list(waiting.select_related("parent", "project")), _waiting, _unreadable, "session"),
        )
        plans = {plan.session.pk: plan for plan in reasons}
        return sorted(plans.values(), key=attrgetter("since"))

    @cached_property
    def findings(self) -> list[Finding]:
        return list(self._findings.select_related("session__parent", "root__project").order_by("-at")[:SHOWN])

    @cached_property
    def finding_count(self) -> int:
        return self._findings.count()

    @cached_property
    def comments(self) -> list[CommentWithSubject]:
        latest = self._comments.select_related("root__project").order_by("-at")
        return load_around_faults(
            list(latest.values_list("pk", flat=True)[:SHOWN]),
            lambda some: with_subjects(latest.filter(pk__in=some)),
            lambda pk: [CommentWithSubject(comment, "(cannot be shown)") for comment in latest.filter(pk=pk)],
            "the comment",
        )

    @cached_property
    def comment_count(self) -> int:
        return self._comments.count()

    @property
    def _findings(self) -> QuerySet[Finding]:
        return Finding.objects.raised().filter(~ruled(), root__project__in=self.projects, root__is_rebuilding=False)

    @property
    def _comments(self) -> QuerySet[Comment]:
        return Comment.objects.open().filter(root__project__in=self.projects)

    def _requested(self) -> Iterator[PlanToReview]:
        requests = ReviewRequest.objects.filter(session__project__in=self.projects)
        for request in requests.select_related("session__parent", "session__project"):
            yield PlanToReview(request.session, "Review requested", f"By {request.author}.", request.at)


def _waiting(agents: Sequence[AgentSession]) -> Iterator[PlanToReview]:
    waits = {agent: agent.wait for agent in agents if agent.wait and agent.wait.kind == "plan"}
    statuses = verdict_statuses(waits)
    for agent, wait in waits.items():
        if (status := statuses.get(agent.pk)) is None or status.is_rewritten or status.at < wait.at:
            yield PlanToReview(agent, "Wants plan approval", wait.reason or "", wait.at)


def _outdated(verdicts: Sequence[PlanVerdict]) -> Iterator[PlanToReview]:
    for status in compare_with_plans(verdicts):
        session, proposal = status.verdict.session, status.proposal
        if status.is_outdated and (session.plan.steps or proposal):  # An erased plan leaves nothing to review.
            changed_at = max(status.at, session.plan_folded_until or status.at, (proposal or status).at)
            yield PlanToReview(session, status.label, f"{status.verdict}. {status.summary}", changed_at)


def _unreadable(session: AgentSession) -> list[PlanToReview]:
    text = "An error in todoboard hides whether this plan needs a review. See the server's log."
    return [PlanToReview(session, "Cannot be shown", text, session.updated_at)]
