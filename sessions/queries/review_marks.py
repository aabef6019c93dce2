"""The review badge and comment count on a board card."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from sessions.db.prepared import prepared
from sessions.models import AgentSession, Comment, PlanVerdict, ReviewRequest
from sessions.queries.verdicts import standings_of


@dataclass(frozen=True, slots=True)
class Marks:
    """A card's review badge, the badge's CSS class and the number of comments."""

    badge: str = ""
    look: str = ""
    comments: int = 0


def has_marks() -> Q:
    """A condition: the outer query's session has a review request, a verdict or a comment."""
    asked, decided = (model.objects.filter(session=OuterRef("pk")) for model in (ReviewRequest, PlanVerdict))
    return Q(Exists(asked)) | Q(Exists(decided)) | Q(Exists(Comment.objects.filter(root=OuterRef("pk"))))


def marks_of(sessions: Collection[AgentSession]) -> dict[int, Marks]:
    """The marks of top-level sessions by primary key, in two queries."""
    standings = standings_of(sessions)
    marks = {session.pk: Marks() for session in sessions}
    for pk, is_requested, comments in _requests_and_comments(marks):
        if is_requested:
            marks[pk] = Marks("Review requested", "warn", comments)
        elif standing := standings.get(pk):
            marks[pk] = Marks(standing.label, standing.look, comments)
        else:
            marks[pk] = Marks(comments=comments)
    return marks


@prepared
def _requests_and_comments(sessions: Collection[int]) -> QuerySet[AgentSession, Any]:
    requested = Exists(ReviewRequest.objects.filter(session=OuterRef("pk")))
    rows = AgentSession.objects.filter(pk__in=sessions).values_list("pk")
    return rows.annotate(is_requested=requested, said=Count("all_comments"))
