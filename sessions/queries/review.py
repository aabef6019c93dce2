"""Loading a session's review: verdict, comments and rulings."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.contrib.auth.models import AnonymousUser
from django.db.models import Q

from sessions import access
from sessions.models import AgentSession, Membership, ReviewRequest, Ruling, SecondLook, User
from sessions.queries.comments import Remark, remarks_of
from sessions.queries.verdicts import Standing, standings_of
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
        """Whether there is a plan to review: a todo list, or prose that awaits approval."""
        wait = self.session.wait
        return bool(self.session.plan.steps or (wait and wait.kind == "plan"))

    @property
    def fingerprint(self) -> str:
        return PlanContent.of(self.session.plan).fingerprint

    @cached_property
    def verdict(self) -> Standing | None:
        return standings_of([self.session]).get(self.session.pk)

    @cached_property
    def request(self) -> ReviewRequest | None:
        return ReviewRequest.objects.filter(session=self.session).first()

    @cached_property
    def comments(self) -> list[Remark]:
        """The comments, oldest first. A main agent's include its subagents'."""
        session = self.session
        return remarks_of(session.comments.all() if session.parent_id else session.all_comments.all())

    @property
    def open_comments(self) -> list[Remark]:
        return [remark for remark in self.comments if not remark.comment.resolved_at]

    @property
    def resolved_comments(self) -> list[Remark]:
        return [remark for remark in self.comments if remark.comment.resolved_at]

    @cached_property
    def open_by_step(self) -> Counter[str]:
        comments = (remark.comment for remark in self.open_comments)
        return Counter(comment.step_id for comment in comments if comment.session_id == self.session.pk)

    @cached_property
    def rulings(self) -> dict[FindingKey, Ruling]:
        return {(row.session_id, row.finding_id): row for row in Ruling.objects.filter(self._of_its_agents)}

    @cached_property
    def second_looks(self) -> dict[FindingKey, datetime]:
        return {(row.session_id, row.finding_id): row.at for row in SecondLook.objects.filter(self._of_its_agents)}

    @property
    def dismissed_ids(self) -> set[str]:
        return {row.finding_id for row in self.rulings.values() if row.outcome == Ruling.Outcome.DISMISSED}

    @property
    def _of_its_agents(self) -> Q:
        return Q(session__in=AgentSession.objects.filter(Q(pk=self.session.pk) | Q(parent=self.session)))
