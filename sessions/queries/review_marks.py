"""The review badge, comment count and prose plan on a board card."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from sessions.db.prepared import prepared
from sessions.models import AgentSession, Comment, PlanVerdict, Proposal, ReviewRequest
from sessions.queries.proposals import latest_proposal_id, proposals_by_id
from sessions.queries.verdicts import verdict_statuses


@dataclass(frozen=True, slots=True)
class Marks:
    """A card's review badge, the badge's CSS class, the number of comments, and its prose plan's title."""

    badge: str = ""
    look: str = ""
    comments: int = 0
    prose: str = ""
    unreviewed_steps: int = 0
    """How many steps came after the verdict on that prose."""


def has_marks() -> Q:
    """A condition: the outer query's session has a review request, a verdict, a prose plan or a comment."""
    asked, decided, proposed = (
        Q(Exists(model.objects.filter(session=OuterRef("pk")))) for model in (ReviewRequest, PlanVerdict, Proposal)
    )
    return asked | decided | proposed | Q(Exists(Comment.objects.filter(root=OuterRef("pk"))))


def marks_of(sessions: Collection[AgentSession]) -> dict[int, Marks]:
    """The marks of top-level sessions by primary key, in two queries, or four with prose plans."""
    statuses = verdict_statuses(sessions)
    marks = {session.pk: Marks() for session in sessions}
    rows = _requests_and_comments(marks)
    proposals = proposals_by_id(proposal_id for *_, proposal_id in rows)
    for pk, is_requested, comments, proposal_id in rows:
        prose = str(proposals.get(proposal_id, ""))
        if is_requested:
            marks[pk] = Marks("Review requested", "warn", comments, prose)
        elif status := statuses.get(pk):
            marks[pk] = Marks(status.label, status.look, comments, prose, status.unreviewed_steps)
        else:
            marks[pk] = Marks(comments=comments, prose=prose)
    return marks


@prepared
def _requests_and_comments(sessions: Collection[int]) -> QuerySet[AgentSession, Any]:
    requested = Exists(ReviewRequest.objects.filter(session=OuterRef("pk")))
    rows = AgentSession.objects.filter(pk__in=sessions).values_list("pk")
    return rows.annotate(is_requested=requested, said=Count("all_comments"), proposal_id=latest_proposal_id("pk"))
