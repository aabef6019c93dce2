"""Loading a session's review: verdict, comments and rulings."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.contrib.auth.models import AnonymousUser
from django.db.models import Q

from sessions import access
from sessions.models import AgentSession, Membership, ReviewRequest, Ruling, SecondLook, User
from sessions.queries.comments import CommentWithSubject, with_subjects
from sessions.queries.proposals import Version, versions_of
from sessions.queries.verdicts import VerdictStatus, verdict_statuses
from todoboard.plans.content import PlanContent

FindingKey = tuple[int, str]
"""An agent's session, and a finding's id."""


@dataclass
class Review:
    """One session's review as one user sees it. Each part is loaded on first use."""

    session: AgentSession
    user: User | AnonymousUser

    @cached_property
    def may_review(self) -> bool:
        return access.projects_of(self.user, Membership.Role.REVIEWER).filter(pk=self.session.project_id).exists()

    @property
    def has_plan(self) -> bool:
        """Whether there is something to give a verdict on. With the plan gone, a verdict still closes its review."""
        return bool(self.session.plan.steps or self.versions or self.request or self.verdict)

    @cached_property
    def versions(self) -> list[Version]:
        """The latest versions of the prose plan, newest first."""
        return versions_of(self.session, self.verdict.verdict.content.prose if self.verdict else None)

    @property
    def leads_with_prose(self) -> bool:
        """Whether the prose is the plan to give most room, as it is until a todo list follows it."""
        return not any(step.planned_at > self.versions[0].proposal.at for step in self.session.plan.steps)

    @property
    def fingerprint(self) -> str:
        """Of the very steps and prose that this object gives a page to show."""
        return PlanContent.of(self.session.plan, self.versions[0].proposal.digest if self.versions else "").fingerprint

    @cached_property
    def verdict(self) -> VerdictStatus | None:
        return verdict_statuses([self.session]).get(self.session.pk)

    @cached_property
    def request(self) -> ReviewRequest | None:
        return ReviewRequest.objects.filter(session=self.session).first()

    @cached_property
    def comments(self) -> list[CommentWithSubject]:
        """The comments, oldest first. A main agent's include its subagents'."""
        session = self.session
        return with_subjects(session.comments.all() if session.parent_id else session.all_comments.all())

    @property
    def open_comments(self) -> list[CommentWithSubject]:
        return [each for each in self.comments if not each.comment.resolved_at]

    @property
    def resolved_comments(self) -> list[CommentWithSubject]:
        return [each for each in self.comments if each.comment.resolved_at]

    @cached_property
    def open_by_step(self) -> Counter[str]:
        comments = (each.comment for each in self.open_comments)
        return Counter(comment.step_id for comment in comments if comment.session_id == self.session.pk)

    @cached_property
    def latest_rulings(self) -> dict[FindingKey, Ruling]:
        rows = Ruling.objects.with_outdated().filter(self._of_its_agents)
        return {(row.session_id, row.finding_id): row for row in rows}

    @cached_property
    def rulings(self) -> dict[FindingKey, Ruling]:
        """Those that apply to their findings as they are now."""
        return {key: row for key, row in self.latest_rulings.items() if not row.outdated}

    @cached_property
    def second_looks(self) -> dict[FindingKey, datetime]:
        return {(row.session_id, row.finding_id): row.at for row in SecondLook.objects.filter(self._of_its_agents)}

    @property
    def _of_its_agents(self) -> Q:
        return Q(session__in=AgentSession.objects.filter(Q(pk=self.session.pk) | Q(parent=self.session)))
